package scenarios

import (
	"fmt"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

// launchClaim adds a claim of the class "default", whose instance was launched a while ago and is no node.
func launchClaim(c *sandbox.Cluster, name string, ago time.Duration) {
	claim, prefix, reference := c.NodeClaim(name), "", "nodeClassRef"
	if c.Generation == sandbox.V1alpha5 {
		prefix, reference = "Machine", "machineTemplateRef"
	}
	c.Kube.Apply(fmt.Sprintf(`
apiVersion: %s
kind: %s
metadata: {name: %s}
spec: {%s: {name: default}}
status:
  providerID: aws:///us-west-2a/i-0abc
  conditions:
  - {type: %[5]sLaunched, status: "True", lastTransitionTime: %[6]q}
  - {type: %[5]sRegistered, status: "False", reason: NodeNotFound}`,
		claim.GetAPIVersion(), claim.GetKind(), name, reference, prefix, time.Now().Add(-ago).Format(time.RFC3339)))
}

func TestAStuckClaimIsTiedToItsCauseAndIsOnlyAWarningAfterTheRepair(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"0.31.0", "1.14.0"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			c := sandbox.New(t, sandbox.Options{Karpenter: version})
			c.UnmapNodeRole()
			launchClaim(c, "stuck", 10*time.Minute)
			launchClaim(c, "booting", -time.Hour)
			plan, _ := wantPartlyMended(t, c, []string{"ClaimsNotRegistered", "NodeRoleNotMapped"}, []string{"ClaimsLeftOver"})
			tied := printedAs(t, plan, "ClaimsNotRegistered", "NodeRoleNotMapped", "i-0abc")
			if want := c.NodeClaim("").GetKind() + "/stuck"; !slices.Equal(tied.Claims, []string{want}) {
				t.Errorf("got the claims %v, want %s", tied.Claims, want)
			}
			pasteCommand(t, c, printedAs(t, c.Plan(), "ClaimsLeftOver"))
			wantSound(t, c)
			c.Kube.Get(c.NodeClaim("booting"))
		})
	}
}

func TestANewClaimThatNothingExplainsListsWhatWasNotChecked(t *testing.T) {
	t.Parallel()
	c := sandbox.New(t)
	launchClaim(c, "new", -time.Minute)
	// The claim must be newer than the role and yet overdue, so the snapshot's clock is put forward.
	later := fmt.Sprintf(`"takenAt": %q`, time.Now().Add(10*time.Minute).Format(time.RFC3339))
	stored := regexp.MustCompile(`"takenAt": ?"[^"]*"`).ReplaceAllString(c.Run("snapshot", "-f", c.PolicyFile()).Stdout, later)
	plan := c.Run("plan", "-o", "json", "--snapshot", sandbox.WriteFile(t, "snapshot.json", stored))
	printedAs(t, plan, "ClaimsUnexplained", "SCPs", "user data", "AMI's contents")
}
