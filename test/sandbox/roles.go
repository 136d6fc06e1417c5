package sandbox

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/iam"
)

// NodePolicies are the AWS-managed policies of the node role.
var NodePolicies = []string{"AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryPullOnly"}

func (c *Cluster) buildRoles() {
	t, ctx := c.t, c.t.Context()
	t.Helper()
	c.CreateRole(c.ClusterRole, ServiceTrust("eks.amazonaws.com"), "AmazonEKSClusterPolicy")
	c.CreateRole(c.NodeRole, ServiceTrust("ec2.amazonaws.com"), NodePolicies...)
	c.CreateInstanceProfile(c.InstanceProfile, c.NodeRole)

	c.OIDCProviderARN = fmt.Sprintf("arn:%s:iam::%s:oidc-provider/%s", c.Partition, c.Account, strings.TrimPrefix(c.Kube.Issuer, "https://"))
	// Clusters that share an API server share its issuer too.
	if _, err := c.IAM.GetOpenIDConnectProvider(ctx, &iam.GetOpenIDConnectProviderInput{OpenIDConnectProviderArn: &c.OIDCProviderARN}); err != nil {
		Must(c.IAM.CreateOpenIDConnectProvider(ctx, &iam.CreateOpenIDConnectProviderInput{
			Url: &c.Kube.Issuer, ClientIDList: []string{"sts.amazonaws.com"}, ThumbprintList: []string{strings.Repeat("a", 40)},
		}))(t)
	}
	c.grants = soundGrants(c.RoleARN(c.NodeRole))
	c.ControllerPolicyARN = c.CreatePolicy("KarpenterControllerPolicy-"+c.Name, c.grants.document())
	c.CreateRole(c.ControllerRole, c.IRSATrust(c.KarpenterNamespace, "karpenter"), c.ControllerPolicyARN)
}

// RoleARN returns the ARN of a role in the cluster's account, given as "name" or "path/name".
func (c *Cluster) RoleARN(role string) string {
	return fmt.Sprintf("arn:%s:iam::%s:role/%s", c.Partition, c.Account, role)
}

// ServiceTrust returns a trust policy for an AWS service.
func ServiceTrust(service string) string {
	return fmt.Sprintf(`{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": {"Service": %q}, "Action": "sts:AssumeRole"}]}`, service)
}

// PodIdentityTrust is the trust policy that Pod Identity needs.
const PodIdentityTrust = `{"Version": "2012-10-17", "Statement": [
  {"Effect": "Allow", "Principal": {"Service": "pods.eks.amazonaws.com"}, "Action": ["sts:AssumeRole", "sts:TagSession"]}]}`

// IRSATrust returns a trust policy for one of the cluster's ServiceAccounts.
func (c *Cluster) IRSATrust(namespace, serviceAccount string) string {
	return fmt.Sprintf(`{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": {"Federated": %q}, "Action": "sts:AssumeRoleWithWebIdentity",
  "Condition": {"StringEquals": {"%[2]s:aud": "sts.amazonaws.com", "%[2]s:sub": "system:serviceaccount:%s:%s"}}}]}`,
		c.OIDCProviderARN, strings.TrimPrefix(c.Kube.Issuer, "https://"), namespace, serviceAccount)
}

// CreateRole makes a role, given as "name" or "path/name", attaches the policies, and returns its ARN.
func (c *Cluster) CreateRole(role, trust string, policies ...string) string {
	c.t.Helper()
	cut := strings.LastIndex(role, "/") + 1
	created := Must(c.IAM.CreateRole(c.t.Context(), &iam.CreateRoleInput{RoleName: new(role[cut:]), Path: new("/" + role[:cut]), AssumeRolePolicyDocument: &trust}))(c.t)
	c.Attach(role[cut:], policies...)
	return *created.Role.Arn
}

// SetTrust replaces a role's trust policy.
func (c *Cluster) SetTrust(role, trust string) {
	c.t.Helper()
	Must(c.IAM.UpdateAssumeRolePolicy(c.t.Context(), &iam.UpdateAssumeRolePolicyInput{RoleName: &role, PolicyDocument: &trust}))(c.t)
}

// Trust returns a role's trust policy.
func (c *Cluster) Trust(role string) string {
	c.t.Helper()
	return Must(url.PathUnescape(*Must(c.IAM.GetRole(c.t.Context(), &iam.GetRoleInput{RoleName: &role}))(c.t).Role.AssumeRolePolicyDocument))(c.t)
}

// CreateInstanceProfile makes a profile that holds the role, or none if that is empty.
func (c *Cluster) CreateInstanceProfile(name, role string) {
	c.t.Helper()
	Must(c.IAM.CreateInstanceProfile(c.t.Context(), &iam.CreateInstanceProfileInput{InstanceProfileName: &name}))(c.t)
	if role != "" {
		Must(c.IAM.AddRoleToInstanceProfile(c.t.Context(), &iam.AddRoleToInstanceProfileInput{InstanceProfileName: &name, RoleName: &role}))(c.t)
	}
}

// DeleteRole takes a role out of its profiles, strips it of its policies, and deletes it.
func (c *Cluster) DeleteRole(role string) {
	t, ctx := c.t, c.t.Context()
	t.Helper()
	c.StripPolicies(role)
	for _, profile := range Must(c.IAM.ListInstanceProfilesForRole(ctx, &iam.ListInstanceProfilesForRoleInput{RoleName: &role}))(t).InstanceProfiles {
		Must(c.IAM.RemoveRoleFromInstanceProfile(ctx, &iam.RemoveRoleFromInstanceProfileInput{InstanceProfileName: profile.InstanceProfileName, RoleName: &role}))(t)
	}
	Must(c.IAM.DeleteRole(ctx, &iam.DeleteRoleInput{RoleName: &role}))(t)
}
