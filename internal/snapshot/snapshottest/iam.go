package snapshottest

import (
	"encoding/json"
	"strings"

	"github.com/nodejoin/nodejoin/internal/arn"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// EC2Trust lets EC2 assume a role.
const EC2Trust = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Service":"ec2.amazonaws.com"},"Action":"sts:AssumeRole"}]}`

// IRSATrust lets Karpenter's service account assume a role.
const IRSATrust = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Federated":"` + OIDCProvider + `"},` +
	`"Action":"sts:AssumeRoleWithWebIdentity","Condition":{"StringEquals":{"` + Issuer + `:aud":"sts.amazonaws.com","` +
	Issuer + `:sub":"system:serviceaccount:kube-system:karpenter"}}}]}`

// Role is an existing role with no boundary.
func Role(roleARN, trust string, policies ...snapshot.Policy) snapshot.Read[snapshot.Role] {
	return snapshot.Found(snapshot.Role{
		Name: arn.Name(roleARN), ARN: roleARN, ID: "AROA" + strings.ToUpper(arn.Name(roleARN)), CreatedAt: built, Trust: trust,
		Policies: snapshot.Found(policies), Boundary: snapshot.Absent[snapshot.Policy](),
	})
}

// Allowing is an inline policy that allows actions on every resource.
func Allowing(name string, actions ...string) snapshot.Policy {
	list, _ := json.Marshal(actions) // Strings always encode.
	return snapshot.Policy{Name: name, Document: `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":` + string(list) + `,"Resource":"*"}]}`}
}

// NodePolicies gives a node role all that it needs.
func NodePolicies() []snapshot.Policy {
	return []snapshot.Policy{
		Allowing("worker", "ec2:Describe*", "eks:DescribeCluster", "eks-auth:AssumeRoleForPodIdentity"),
		Allowing("pull", "ecr:GetAuthorizationToken", "ecr:BatchGetImage", "ecr:GetDownloadUrlForLayer"),
		Allowing("cni", "ec2:*NetworkInterface*", "ec2:*PrivateIpAddresses", "ec2:CreateTags"),
	}
}

func soundIAM() snapshot.IAM {
	controller := Allowing("karpenter", "ec2:*", "iam:*", "ssm:GetParameter", "pricing:GetProducts", "sqs:*", "eks:DescribeCluster")
	return snapshot.IAM{
		Roles: map[string]snapshot.Read[snapshot.Role]{
			arn.Key(NodeRole):          Role(NodeRole, EC2Trust, NodePolicies()...),
			arn.Key(ControllerRole):    Role(ControllerRole, IRSATrust, controller),
			arn.Key(snapshot.SpotRole): Role("arn:aws:iam::111122223333:role/aws-service-role/spot.amazonaws.com/"+snapshot.SpotRole, ""),
		},
		InstanceProfiles: map[string]snapshot.Read[snapshot.InstanceProfile]{},
		OIDCProvider:     snapshot.Found(snapshot.OIDCProvider{ARN: OIDCProvider, Audiences: []string{"sts.amazonaws.com"}}),
	}
}
