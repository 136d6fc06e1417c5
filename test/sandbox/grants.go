package sandbox

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// grants are the statements of the controller's policy by Sid, each without its braces, Sid and Effect.
type grants map[string]string

// soundGrants are wide on purpose: they work for every release, as a hand-written policy might.
func soundGrants(nodeRoleARN string) grants {
	return grants{
		"Look":      `"Resource": "*", "Action": ["ec2:Describe*", "pricing:GetProducts", "ssm:GetParameter", "arc-zonal-shift:GetManagedResource"]`,
		"Cluster":   `"Resource": "*", "Action": "eks:DescribeCluster"`,
		"Nodes":     `"Resource": "*", "Action": ["ec2:CreateFleet", "ec2:RunInstances", "ec2:CreateTags", "ec2:*LaunchTemplate", "ec2:RebootInstances"]`,
		"Terminate": `"Resource": "*", "Action": "ec2:TerminateInstances"`,
		"Profiles":  `"Resource": "*", "Action": "iam:*InstanceProfile*"`,
		"Queue":     `"Resource": "*", "Action": ["sqs:GetQueue*", "sqs:ReceiveMessage", "sqs:DeleteMessage"]`,
		"Pass":      fmt.Sprintf(`"Resource": %q, "Action": "iam:PassRole"`, nodeRoleARN),
	}
}

func (g grants) document() string {
	var statements []string
	for _, sid := range slices.Sorted(maps.Keys(g)) {
		statements = append(statements, fmt.Sprintf(`{"Sid": %q, "Effect": "Allow", %s}`, sid, g[sid]))
	}
	return `{"Version": "2012-10-17", "Statement": [` + strings.Join(statements, ",\n  ") + "]}"
}

// RevokeFromController takes actions out of the sound policy of the controller, each spelt as it is there.
func (c *Cluster) RevokeFromController(actions ...string) {
	c.t.Helper()
	for _, action := range actions {
		before := c.grants.document()
		for sid, statement := range c.grants {
			if strings.HasSuffix(statement, fmt.Sprintf("%q", action)) {
				delete(c.grants, sid)
			} else {
				c.grants[sid] = strings.NewReplacer(fmt.Sprintf(", %q", action), "", fmt.Sprintf("[%q, ", action), "[").Replace(statement)
			}
		}
		if c.grants.document() == before {
			c.t.Fatalf("sandbox: the controller's policy does not name %s", action)
		}
	}
	c.SetControllerPolicy(c.grants.document())
}
