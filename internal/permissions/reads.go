package permissions

import (
	"slices"

	"github.com/nodejoin/nodejoin/internal/iampolicy"
)

// describes are the reads of EC2. Most of them cannot be confined to a resource.
var describes = list{
	"ec2:DescribeDhcpOptions",
	"ec2:DescribeImages",
	"ec2:DescribeInstances",
	"ec2:DescribeNatGateways",
	"ec2:DescribeNetworkAcls",
	"ec2:DescribeRouteTables",
	"ec2:DescribeSecurityGroupVpcAssociations",
	"ec2:DescribeSecurityGroups",
	"ec2:DescribeSubnets",
	"ec2:DescribeVpcAttribute",
	"ec2:DescribeVpcEndpoints",
	"ec2:DescribeVpcs",
	"ec2:GetEbsDefaultKmsKeyId",
	"ec2:GetEbsEncryptionByDefault",
	"ec2:GetManagedPrefixListEntries",
}

// reads are what a plan needs. They cover every role, profile and key, because a plan follows
// whichever ones the live node classes and service accounts name, declared or not.
func (p Place) reads() []iampolicy.Statement {
	return slices.Concat(
		allow("ReadCluster", list{"eks:DescribeCluster", "eks:ListPodIdentityAssociations"}, list{p.eks("cluster/" + p.Cluster)}),
		allow("ReadAccessEntries", list{"eks:DescribeAccessEntry", "eks:ListAssociatedAccessPolicies"}, list{p.eks("access-entry/" + p.Cluster + "/*")}),
		allow("ReadPodIdentity", list{"eks:DescribePodIdentityAssociation"}, list{p.eks("podidentityassociation/" + p.Cluster + "/*")}),
		allow("ReadRoles",
			list{"iam:GetRole", "iam:GetRolePolicy", "iam:ListAttachedRolePolicies", "iam:ListInstanceProfilesForRole", "iam:ListRolePolicies"},
			p.roles(anything)),
		allow("ReadPolicies", list{"iam:GetPolicy", "iam:GetPolicyVersion"}, list{p.iam("policy/*"), p.awsPolicy(anything)}),
		allow("ListPolicies", list{"iam:ListPolicies"}, list{anything}),
		allow("ReadInstanceProfiles", list{"iam:GetInstanceProfile"}, p.named("instance-profile", anything)),
		allow("ReadOIDCProvider", list{"iam:GetOpenIDConnectProvider"}, list{p.iam("oidc-provider/*")}),
		allow("ReadEC2", describes, list{anything}, p.inRegion()),
		allow("ReadVolumeKeys", list{"kms:DescribeKey", "kms:GetKeyPolicy"}, list{p.regional("kms", anything, "key/*")}),
	)
}

func (p Place) inRegion() condition {
	if p.Region == anything {
		return nil
	}
	return when("StringEquals", "aws:RequestedRegion", p.Region)
}
