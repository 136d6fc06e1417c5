package sandbox

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
)

// launchTemplate keeps the request that made a template, since moto's fleets drop much of it.
type launchTemplate struct {
	id   string
	data url.Values
}

func (t launchTemplate) instanceProfile() string {
	return t.data.Get("LaunchTemplateData.IamInstanceProfile.Name")
}

func (t launchTemplate) securityGroups() []string {
	return slices.Concat(listParam(t.data, "LaunchTemplateData.SecurityGroupId"), listParam(t.data, "LaunchTemplateData.NetworkInterface.1.SecurityGroupId"))
}

// launchTemplate finds the template that a call names, by id or name, in the parameters under a prefix.
func (c *Cloud) launchTemplate(call *Call, prefix string) launchTemplate {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.templates[cmp.Or(call.Params.Get(prefix+"LaunchTemplateId"), call.Params.Get(prefix+"LaunchTemplateName"))]
}

func (c *Cloud) createLaunchTemplate(call *Call) Reply {
	reply := c.forward(call)
	if id := parseXML(reply.Body).text("launchTemplateId"); id != "" {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.templates[id] = launchTemplate{id, call.Params}
		c.templates[call.Params.Get("LaunchTemplateName")] = c.templates[id]
	}
	return reply
}

// createFleet refuses what EC2 refuses, and gives the instances the profile and groups that their template names.
func (c *Cloud) createFleet(call *Call) Reply {
	if !call.Write {
		return c.forward(call)
	}
	spot := call.Params.Get("TargetCapacitySpecification.DefaultTargetCapacityType") == "spot"
	if spot && c.lookUp(call, "iam", "GetRole", "RoleName", "AWSServiceRoleForEC2Spot") == nil {
		return call.Error(http.StatusForbidden, "AuthFailure.ServiceLinkedRoleCreationNotPermitted",
			"The provided credentials do not have permission to create the service-linked role for EC2 Spot Instances.")
	}
	template := c.launchTemplate(call, "LaunchTemplateConfigs.1.LaunchTemplateSpecification.")
	name := template.instanceProfile()
	profile := c.lookUp(call, "iam", "GetInstanceProfile", "InstanceProfileName", name)
	if name != "" && profile == nil {
		return call.Error(http.StatusBadRequest, "InvalidParameterValue", "Value ("+name+") for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name")
	}
	reply := c.forward(call)
	for _, instance := range parseXML(reply.Body).find("instanceIds").items() {
		c.forward(ownCall(call, "ec2", "AssociateIamInstanceProfile", "InstanceId", instance.Text, "IamInstanceProfile.Name", name))
		params := []string{"InstanceId", instance.Text}
		for i, group := range template.securityGroups() {
			params = append(params, fmt.Sprintf("GroupId.%d", i+1), group)
		}
		c.forward(ownCall(call, "ec2", "ModifyInstanceAttribute", params...))
	}
	return reply
}

// UserData returns what an instance was launched with, decoded.
func (c *Cluster) UserData(instanceID string) string {
	c.t.Helper()
	attribute := Must(c.EC2.DescribeInstanceAttribute(c.t.Context(), &ec2.DescribeInstanceAttributeInput{InstanceId: &instanceID, Attribute: "userData"}))(c.t)
	return string(Must(base64.StdEncoding.DecodeString(aws.ToString(attribute.UserData.Value)))(c.t))
}
