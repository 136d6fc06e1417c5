//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

// Left alone, Karpenter would keep the failure for ten minutes or more, which is longer than any test waits.
func TestRepairClearsACachedValidationFailure(t *testing.T) {
	if karpenterBefore("1.3.0") {
		t.Skip("this release makes no dry runs")
	}
	t.Parallel()
	s := newSite(t, sandbox.Options{})
	s.RevokeFromController("ec2:RunInstances")
	s.start()
	s.await("the dry run fails", s.has(s.NodeClass("default"), "ValidationSucceeded=False/RunInstancesAuthCheckFailed"))

	repair := s.repair()
	advised := strings.Contains(repair.Stdout, "rollout restart")
	if advised != karpenterBefore("1.7.0") {
		t.Fatalf("want a restart advised exactly where Karpenter ignores the annotation\n%s", repair)
	}
	if advised {
		s.controller.start()
	}
	s.wantNodeToComeAndGo()
}
