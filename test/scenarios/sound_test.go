package scenarios

import (
	"testing"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

// Every other scenario starts from one of these clusters, and counts on it raising no alarm.
func TestTheSandboxsClustersAreSound(t *testing.T) {
	for name, options := range map[string]sandbox.Options{
		"the defaults":                  {},
		"1.0 in GovCloud and API mode":  {Karpenter: "1.0.0", Region: "us-gov-west-1", AuthMode: sandbox.APIMode},
		"v1beta1 in China with a queue": {Karpenter: "0.37.0", Region: "cn-north-1", InterruptionQueue: "interruptions"},
		"a node template":               {Karpenter: "0.27.0", AuthMode: sandbox.ConfigMapMode},
		"an inline provider":            {Karpenter: "0.5.0", AuthMode: sandbox.ConfigMapMode},
		"no Karpenter":                  {Karpenter: sandbox.NoKarpenter},
	} {
		t.Run(name, func(t *testing.T) {
			c := sandbox.New(t, options)
			c.Cloud.SetPageSize(1)
			wantSound(t, c)
		})
	}
}

func TestAHandWrittenNodePolicyThatWorks(t *testing.T) {
	t.Parallel()
	c := sandbox.New(t)
	c.Detach(c.NodeRole, sandbox.NodePolicies...)
	c.PutInline(c.NodeRole, "own", `{"Version": "2012-10-17", "Statement": {"Effect": "Allow", "Resource": "*", "Action": [
		"ec2:Describe*", "ec2:*NetworkInterface*", "ec2:*PrivateIpAddresses", "ec2:CreateTags", "ecr:Get*", "ecr:BatchGetImage"]}}`)
	wantSound(t, c)
}
