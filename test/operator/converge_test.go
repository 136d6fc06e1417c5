package operator

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/test/sandbox"
)

var withAwsAuth = sandbox.Options{AuthMode: sandbox.ConfigMapMode}

// breakEveryConcern leaves something to mend in access, the node role, the controller and discovery.
func (in *install) breakEveryConcern() {
	in.UnmapNodeRole()
	in.Detach(in.NodeRole, "AmazonEKSWorkerNodePolicy")
	in.StripPolicies(in.ControllerRole)
	in.Untag(sandbox.DiscoveryTag, in.PrivateSubnets[0])
}

var mendedConditions = []string{"AccessReady", "NodeRoleReady", "ControllerReady", "DiscoveryReady"}

func TestPlanReportsAndEnforceMends(t *testing.T) {
	t.Parallel()
	in := newInstall(t, withAwsAuth, "access", "iam", "tags", "recheck").confine()
	in.breakEveryConcern()
	operator := in.start(ownRoles, "--leader-elect")
	in.create("default", v1alpha1.ModePlan)

	planned := in.awaitReady("default", drifted)
	for _, name := range mendedConditions {
		if got := planned.condition(name); !strings.HasPrefix(got, "False/") {
			t.Errorf("%s is %s", name, got)
		}
	}
	if planned.Summary.Withheld != 0 || planned.LastRepairTime != nil || planned.condition("Stalled")+planned.condition("Reconciling") != "" {
		t.Errorf("want nothing withheld, repaired, stalled or retried: %+v", planned)
	}
	if got := operator.metric("nodejoin_findings", `code="NodeRoleNotMapped"`, `severity="error"`); got != 1 {
		t.Errorf("nodejoin_findings is %v", got)
	}
	if got := operator.metric("nodejoin_pending_changes", `withheld="false"`); got != float64(len(planned.Changes)) {
		t.Errorf("nodejoin_pending_changes is %v for %+v", got, planned.Changes)
	}
	if report := in.Plan(); report.Policies[0].Digest != planned.Digest {
		t.Errorf("the status has the digest %s, and the command another\n%s", planned.Digest, report)
	}
	row := fmt.Sprintf("default Plan False Drifted %d %d %d", planned.Summary.Errors, planned.Summary.Warnings, len(planned.Changes))
	if table := in.RunPrinted("kubectl get njp"); !strings.Contains(strings.Join(strings.Fields(table), " "), row) {
		t.Errorf("want the row %q in\n%s", row, table)
	}
	in.wantRepairs()

	in.Kube.Patch(policyNamed("default"), `spec: {mode: Enforce}`)
	mended := in.awaitReady("default", healthy)
	for _, name := range mendedConditions {
		if got := mended.condition(name); got != healthy {
			t.Errorf("%s is %s", name, got)
		}
	}
	if len(mended.Changes) > 0 || mended.LastRepairTime == nil || operator.metric("nodejoin_policy_ready") != 1 {
		t.Errorf("want a repair on record, and nothing pending: %+v", mended)
	}
	if report := in.Plan(); report.Exit != 0 {
		t.Errorf("the operator is content, and the command is not\n%s", report)
	}
	in.wantEvents("NodeRoleNotMapped", 1)
	in.wantEvents("Repaired", len(planned.Changes))
	in.wantEvents("ClassRechecked", 1)
	if got := operator.metric("nodejoin_writes_total", `result="written"`); got != float64(len(planned.Changes)) {
		t.Errorf("nodejoin_writes_total is %v", got)
	}

	written := in.repairs()
	in.askForCheck("default")
	operator.awaitPasses(3, `kind="full"`)
	in.Kube.Delete(policyNamed("default"))
	operator.settle()
	in.wantRepairs(written...)
	if page := operator.scrape(); strings.Contains(page, `policy="default"`) {
		t.Errorf("a deleted policy still has metrics:\n%s", page)
	}
	for line := range strings.Lines(operator.Output()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("this line of the log is not JSON: %s", line)
		}
	}
}

func TestALostRowIsRestoredFromAWatchEvent(t *testing.T) {
	t.Parallel()
	in := newInstall(t, withAwsAuth, "access").confine()
	operator := in.start(ownRoles)
	in.create("default", v1alpha1.ModeEnforce)
	in.awaitReady("default", healthy)
	operator.settle()
	in.Cloud.ResetCalls()

	in.UnmapNodeRole()
	in.awaitRow()
	operator.settle()
	if rows := in.MapRoles(); !strings.HasPrefix(rows, in.OtherRows()) {
		t.Errorf("the other rows have changed:\n%s", rows)
	}
	for _, call := range in.Cloud.Calls() {
		if !slices.Contains([]string{"eks:DescribeCluster", "iam:GetRole"}, call.Name()) {
			t.Errorf("%s was read again, though the row does not depend on it", call)
		}
	}

	in.Kube.Delete(sandbox.AWSAuth())
	in.awaitRow()
	operator.settle()
	in.awaitReady("default", healthy)
	in.wantRepairs("update configmaps", "create configmaps")
	in.wantEvents("NodeRoleNotMapped", 2)
	in.wantEvents("Repaired", 2)
	if full := operator.passes(`kind="full"`); full != 1 {
		t.Errorf("want no full pass but the first, got %d", full)
	}
}

func TestDriftInAWSIsMendedByTheNextCheck(t *testing.T) {
	t.Parallel()
	in := newInstall(t, sandbox.Options{}, "access").confine()
	in.Policy.Spec.Interval = &metav1.Duration{Duration: 10 * time.Second}
	operator := in.start(ownRoles)
	in.create("default", v1alpha1.ModeEnforce)
	in.awaitReady("default", healthy)

	in.UnmapNodeRole()
	in.awaitStatus("default", "is repaired", func(s status) bool { return s.LastRepairTime != nil && s.condition("Ready") == healthy })
	in.wantRepairs("eks:CreateAccessEntry")
	if !in.EntryAdmits(in.NodeRole) || operator.passes(`kind="event"`) > 0 {
		t.Error("want the entry back, from the clock alone")
	}
}

func TestAPolicyMayComeBeforeKarpenter(t *testing.T) {
	t.Parallel()
	in := newInstall(t, sandbox.Options{Karpenter: sandbox.NoKarpenter}, "access", "iam", "tags").confine()
	in.breakEveryConcern()
	operator := in.start(ownRoles)
	in.create("default", v1alpha1.ModeEnforce)
	in.awaitReady("default", healthy)
	granted := in.Inline(in.ControllerRole)["nodejoin-demo-us-west-2"]
	for _, action := range []string{"ec2:DescribeInstanceTypes", "eks:DescribeCluster", "ec2:CreateFleet", "iam:PassRole"} {
		if !strings.Contains(granted, action) {
			t.Errorf("%s is not granted in %s", action, granted)
		}
	}

	in.Karpenter, in.Generation = "1.14.0", sandbox.V1
	in.Kube.InstallGeneration(sandbox.V1)
	in.InstallKarpenter()
	in.awaitStatus("default", "has seen Karpenter", func(s status) bool {
		return s.KarpenterVersion == "1.14.0" && s.condition("Ready") == healthy
	})
	operator.settle()

	// Only a watch on the late CRD can bring this to light.
	in.PatchClass(`{role: Missing}`)
	in.awaitReady("default", "False/Broken")
	in.PatchClass(`{role: ` + in.NodeRole + `}`)
	in.awaitReady("default", healthy)
	if full := operator.passes(`kind="full"`); full != 1 {
		t.Errorf("want no full pass but the first, got %d", full)
	}
}

func TestASuspendedPolicyIsLeftAlone(t *testing.T) {
	t.Parallel()
	in := newInstall(t, withAwsAuth, "access")
	in.UnmapNodeRole()
	// The policy is suspended while its first check is under way.
	remove := in.Cloud.Hook("eks:DescribeCluster", sandbox.Times(1, sandbox.Before(func(*sandbox.Call) {
		in.Kube.Patch(policyNamed("default"), `spec: {suspend: true}`)
	})))
	operator := in.start(ownRoles)
	in.create("default", v1alpha1.ModeEnforce)
	in.awaitReady("default", "Unknown/Suspended")
	remove()
	in.wantRepairs()

	in.Cloud.ResetCalls()
	in.SetMapRoles(in.OtherRows() + "# edited\n")
	in.askForCheck("default")
	if passes, calls := operator.settle(), in.Cloud.Calls(); passes != 1 || len(calls) > 0 {
		t.Errorf("got %d passes and the calls %v", passes, calls)
	}
	if operator.metric("nodejoin_policy_suspended") != 1 || strings.Contains(operator.scrape(), "nodejoin_findings{") {
		t.Errorf("want a suspended policy that raises no alert:\n%s", operator.scrape())
	}

	in.Kube.Patch(policyNamed("default"), `spec: {suspend: false}`)
	in.awaitReady("default", healthy)
	in.wantRepairs("update configmaps")
}
