package sandbox

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"
	"time"
)

// The services that only Karpenter calls.

// answerSQS does the waiting of a long poll itself, since moto answers one call at a time.
func (c *Cloud) answerSQS(call *Call) Reply {
	var request map[string]any
	if call.Action != "ReceiveMessage" || json.Unmarshal(call.Body, &request) != nil {
		return c.forward(call)
	}
	seconds, _ := request["WaitTimeSeconds"].(float64)
	deadline := time.After(time.Duration(seconds) * time.Second)
	request["WaitTimeSeconds"] = 0
	body, _ := json.Marshal(request)
	short := &Call{Service: call.Service, Action: call.Action, Account: call.Account, Region: call.Region, Body: body, header: call.header}
	for {
		reply := c.forward(short)
		if reply.Status != http.StatusOK || bytes.Contains(reply.Body, []byte("ReceiptHandle")) {
			return reply
		}
		select {
		case <-time.After(time.Second):
		case <-deadline:
			return reply
		case <-call.gone:
			return reply
		}
	}
}

// SetPublicParameter publishes one of AWS's own SSM parameters, such as the id of a recommended AMI.
func (c *Cloud) SetPublicParameter(name, value string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.settings[name] = value
}

func (c *Cloud) answerSSM(call *Call) Reply {
	name := call.Params.Get("Name")
	if call.Action != "GetParameter" || !strings.HasPrefix(name, "/aws/service/") {
		return c.forward(call)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.settings[name] == "" {
		return call.Error(http.StatusBadRequest, "ParameterNotFound", "")
	}
	return jsonReply(map[string]map[string]string{"Parameter": {"Name": name, "Type": "String", "Value": c.settings[name]}})
}

// priceList has one product, for any filter: Karpenter takes an empty list for an error.
func priceList() Reply {
	return jsonReply(map[string][]string{"PriceList": {`{"product": {"attributes": {"instanceType": "m5.large"}},
	  "terms": {"OnDemand": {"offer": {"priceDimensions": {"hour": {"pricePerUnit": {"USD": "0.096"}}}}}}}`}})
}
