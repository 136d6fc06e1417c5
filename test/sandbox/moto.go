package sandbox

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"sync"
	"sync/atomic"
)

//go:embed moto.py
var motoLauncher string

var motoListening = regexp.MustCompile(`listening on (http://[0-9.:]+)/`)

// motoURL starts the one moto that all of a package's tests share.
var motoURL = sync.OnceValues(func() (url string, err error) {
	python, err := findTool("python")
	if err != nil {
		return "", err
	}
	server, err := startProcess([]string{
		"MOTO_IAM_LOAD_MANAGED_POLICIES=true", "MOTO_EC2_LOAD_DEFAULT_AMIS=false",
		"AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=moto", "AWS_SECRET_ACCESS_KEY=moto",
	}, python, "-I", "-c", motoLauncher)
	if err != nil {
		return "", err
	}
	atShutdown(server.Kill)
	err = server.await(func() error {
		match := motoListening.FindStringSubmatch(server.Output())
		if match == nil {
			return errors.New("moto does not listen yet")
		}
		url = match[1]
		return nil
	})
	return url, err
})

var (
	loopbackClient = &http.Client{Transport: &http.Transport{}, Timeout: patience}
	motoAccounts   atomic.Int64
)

// motoAccount isolates tests: all may use one account number, which is a different one inside moto.
func (c *Cloud) motoAccount(account string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.accounts[account] == "" {
		c.accounts[account] = fmt.Sprintf("7391846%05d", motoAccounts.Add(1))
	}
	return c.accounts[account]
}

// forward has moto answer the call.
func (c *Cloud) forward(call *Call) Reply {
	outside, inside := []byte(call.Account), []byte(c.motoAccount(call.Account))
	body, contentType := call.Body, call.header.Get("Content-Type")
	if call.usesQueryProtocol() {
		body, contentType = []byte(call.Params.Encode()), "application/x-www-form-urlencoded"
	}
	request, err := http.NewRequest(http.MethodPost, c.moto, bytes.NewReader(bytes.ReplaceAll(body, outside, inside)))
	if err != nil {
		return call.Error(http.StatusInternalServerError, "SandboxFailure", err.Error())
	}
	request.Header.Set("Content-Type", contentType)
	request.Header.Set("X-Moto-Account-Id", string(inside))
	request.Header.Set("Authorization", fmt.Sprintf(
		"AWS4-HMAC-SHA256 Credential=sandbox/20260101/%s/%s/aws4_request, SignedHeaders=host, Signature=0", call.Region, call.Service))
	if target := call.header.Get("X-Amz-Target"); target != "" {
		request.Header.Set("X-Amz-Target", target)
	}
	response, err := loopbackClient.Do(request)
	if err != nil {
		return call.Error(http.StatusInternalServerError, "SandboxFailure", err.Error())
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return call.Error(http.StatusInternalServerError, "SandboxFailure", err.Error())
	}
	if response.StatusCode == http.StatusInternalServerError {
		// A client would retry a 500 for a long time, and hide the cause.
		c.t.Logf("sandbox: moto cannot answer %s %v", call.Name(), call.Params)
		return call.Error(http.StatusBadRequest, "SandboxFailure", "moto cannot answer this "+call.Name())
	}
	response.Header.Del("Content-Length")
	response.Header.Del("Connection")
	response.Header.Del("X-Amz-Crc32")
	return Reply{Status: response.StatusCode, Header: response.Header, Body: bytes.ReplaceAll(answer, inside, outside)}
}

// ownCall is a call of the proxy's own, in the account and region of another. Its parameters come in pairs.
func ownCall(near *Call, service, action string, params ...string) *Call {
	call := &Call{Service: service, Action: action, Account: near.Account, Region: near.Region}
	call.Params = map[string][]string{"Action": {action}}
	for i := 0; i < len(params); i += 2 {
		call.Params.Set(params[i], params[i+1])
	}
	return call
}

// lookUp makes a read of the proxy's own. It returns nil on an error.
func (c *Cloud) lookUp(near *Call, service, action string, params ...string) *element {
	call := ownCall(near, service, action, params...)
	reply := c.replay(call.Account+call.Region+call.Params.Encode(), func() Reply { return c.forward(call) })
	if reply.Status != http.StatusOK {
		return nil
	}
	return parseXML(reply.Body)
}
