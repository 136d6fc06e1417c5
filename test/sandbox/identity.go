package sandbox

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"path"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/credentials"
)

// SecretKey goes with every access key of the sandbox.
const SecretKey = "sandbox"

// identity is the role session behind an access key.
type identity struct {
	role, partition, account, session string
	unobserved                        bool
	// enforced has calls judged by documents, or by the role's own policies if there are none.
	enforced  bool
	documents []string
}

func (i *identity) sessionARN() string {
	return fmt.Sprintf("arn:%s:sts::%s:assumed-role/%s/%s", i.partition, i.account, path.Base(i.role), i.session)
}

// Key returns an access key for a session of the role, which need not exist. The key may do anything.
func (c *Cloud) Key(roleARN string) string {
	return c.issue(identity{role: roleARN})
}

// EnforcedKey returns an access key whose calls the outside evaluator judges: by the given policy documents
// or, with none, by the role's own policies and boundary as they stand at each call.
func (c *Cloud) EnforcedKey(roleARN string, documents ...string) string {
	return c.issue(identity{role: roleARN, enforced: true, documents: documents})
}

// Config returns the SDK configuration of an administrator whose calls are neither recorded nor hooked.
func (c *Cloud) Config(account, region string) aws.Config {
	admin := fmt.Sprintf("arn:%s:iam::%s:role/sandbox-admin", partitionOf(region), account)
	return c.ConfigFor(c.issue(identity{role: admin, unobserved: true}), region)
}

// ConfigFor returns an SDK configuration that uses the access key, and never retries.
func (c *Cloud) ConfigFor(accessKey, region string) aws.Config {
	return aws.Config{
		Region: region, BaseEndpoint: &c.URL, HTTPClient: loopbackClient, RetryMaxAttempts: 1,
		Credentials: credentials.NewStaticCredentialsProvider(accessKey, SecretKey, ""),
	}
}

func (c *Cloud) issue(who identity) string {
	role, err := arn.Parse(who.role)
	if err != nil {
		c.t.Errorf("sandbox: %q is not a role's ARN", who.role)
	}
	who.partition, who.account, who.session = role.Partition, role.AccountID, cmp.Or(who.session, "sandbox")
	key := "SBOX" + rand.Text()[:16]
	c.mu.Lock()
	defer c.mu.Unlock()
	c.identities[key] = &who
	return key
}

func (c *Cloud) identity(accessKey string) *identity {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.identities[accessKey]
}

func unknownKey(call *Call) Reply {
	const message = "The security token included in the request is invalid."
	switch call.Service {
	case "ec2":
		return call.Error(http.StatusUnauthorized, "AuthFailure", "AWS was not able to validate the provided access credentials")
	case "iam", "sts":
		return call.Error(http.StatusForbidden, "InvalidClientTokenId", message)
	}
	return call.Error(http.StatusForbidden, "UnrecognizedClientException", message)
}

// answerSTS lets any role be assumed: trust is not enforced, and the new session may do anything.
func (c *Cloud) answerSTS(call *Call) Reply {
	result := func(fields ...*element) Reply {
		return node(call.Action+"Response", node(call.Action+"Result", fields...)).reply()
	}
	switch call.Action {
	case "GetCallerIdentity":
		return result(leaf("Account", call.Account), leaf("Arn", call.caller.sessionARN()), leaf("UserId", "AROASANDBOX:"+call.caller.session))
	case "AssumeRole":
		if !arn.IsARN(call.Params.Get("RoleArn")) {
			return call.Error(http.StatusBadRequest, "ValidationError", call.Params.Get("RoleArn")+" is invalid")
		}
		key := c.issue(identity{role: call.Params.Get("RoleArn"), session: call.Params.Get("RoleSessionName")})
		return result(
			node("AssumedRoleUser", leaf("Arn", c.identity(key).sessionARN()), leaf("AssumedRoleId", "AROASANDBOX")),
			node("Credentials", leaf("AccessKeyId", key), leaf("SecretAccessKey", SecretKey), leaf("SessionToken", "sandbox"),
				leaf("Expiration", time.Now().Add(time.Hour).UTC().Format(time.RFC3339))))
	}
	return c.forward(call)
}
