//go:build e2e

package e2e

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

// This tests the sandbox. Karpenter's own policy works on AWS, so the sandbox must deny it nothing.
func TestKarpentersOwnPolicyIsDeniedNothing(t *testing.T) {
	release := map[string]string{"1.15.0": "karpenter-1.14", "1.6.2": "karpenter-1.6"}[karpenterVersion]
	if release == "" {
		t.Skip("no published policy is paired with this release")
	}
	policy, found := sandbox.PublishedPolicy(t, release)
	if !found {
		t.Skip("the published policies are not beside this checkout")
	}
	t.Parallel()
	s := newBusySite(t)
	s.SetControllerPolicy(policy)
	sandbox.Must(s.IAM.CreateServiceLinkedRole(t.Context(), &iam.CreateServiceLinkedRoleInput{AWSServiceName: new("spot.amazonaws.com")}))(t)
	s.liveWithoutDenial()
}
