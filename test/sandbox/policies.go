package sandbox

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/iam"
)

// policyARN accepts an ARN, or the name of an AWS-managed policy.
func (c *Cluster) policyARN(policy string) *string {
	if !strings.HasPrefix(policy, "arn:") {
		policy = fmt.Sprintf("arn:%s:iam::aws:policy/%s", c.Partition, policy)
	}
	return &policy
}

// CreatePolicy makes a managed policy and returns its ARN.
func (c *Cluster) CreatePolicy(name, document string) string {
	c.t.Helper()
	return *Must(c.IAM.CreatePolicy(c.t.Context(), &iam.CreatePolicyInput{PolicyName: &name, PolicyDocument: &document}))(c.t).Policy.Arn
}

// Attach attaches policies, each given as an ARN or as the name of an AWS-managed one.
func (c *Cluster) Attach(role string, policies ...string) {
	c.t.Helper()
	for _, policy := range policies {
		Must(c.IAM.AttachRolePolicy(c.t.Context(), &iam.AttachRolePolicyInput{RoleName: &role, PolicyArn: c.policyARN(policy)}))(c.t)
	}
}

// Detach undoes Attach.
func (c *Cluster) Detach(role string, policies ...string) {
	c.t.Helper()
	for _, policy := range policies {
		Must(c.IAM.DetachRolePolicy(c.t.Context(), &iam.DetachRolePolicyInput{RoleName: &role, PolicyArn: c.policyARN(policy)}))(c.t)
	}
}

// Attached returns the ARNs of a role's managed policies.
func (c *Cluster) Attached(role string) (arns []string) {
	c.t.Helper()
	for pages := iam.NewListAttachedRolePoliciesPaginator(c.IAM, &iam.ListAttachedRolePoliciesInput{RoleName: &role}); pages.HasMorePages(); {
		for _, policy := range Must(pages.NextPage(c.t.Context()))(c.t).AttachedPolicies {
			arns = append(arns, *policy.PolicyArn)
		}
	}
	return arns
}

// PutInline adds or replaces an inline policy.
func (c *Cluster) PutInline(role, name, document string) {
	c.t.Helper()
	Must(c.IAM.PutRolePolicy(c.t.Context(), &iam.PutRolePolicyInput{RoleName: &role, PolicyName: &name, PolicyDocument: &document}))(c.t)
}

// Inline returns a role's inline policies by name.
func (c *Cluster) Inline(role string) map[string]string {
	c.t.Helper()
	documents := map[string]string{}
	for pages := iam.NewListRolePoliciesPaginator(c.IAM, &iam.ListRolePoliciesInput{RoleName: &role}); pages.HasMorePages(); {
		for _, name := range Must(pages.NextPage(c.t.Context()))(c.t).PolicyNames {
			policy := Must(c.IAM.GetRolePolicy(c.t.Context(), &iam.GetRolePolicyInput{RoleName: &role, PolicyName: &name}))(c.t)
			documents[name] = Must(url.PathUnescape(*policy.PolicyDocument))(c.t)
		}
	}
	return documents
}

// StripPolicies leaves a role with no policy at all.
func (c *Cluster) StripPolicies(role string) {
	c.t.Helper()
	c.Detach(role, c.Attached(role)...)
	for name := range c.Inline(role) {
		Must(c.IAM.DeleteRolePolicy(c.t.Context(), &iam.DeleteRolePolicyInput{RoleName: &role, PolicyName: &name}))(c.t)
	}
}

// SetControllerPolicy makes the document the controller role's only policy, as a new version of its managed one.
func (c *Cluster) SetControllerPolicy(document string) {
	c.t.Helper()
	c.StripPolicies(c.ControllerRole)
	Must(c.IAM.CreatePolicyVersion(c.t.Context(), &iam.CreatePolicyVersionInput{PolicyArn: &c.ControllerPolicyARN, PolicyDocument: &document, SetAsDefault: true}))(c.t)
	c.Attach(c.ControllerRole, c.ControllerPolicyARN)
}
