// Package scenarios runs the built binary against broken and sound clusters.
package scenarios

import (
	"slices"
	"testing"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

func TestMain(m *testing.M) { sandbox.Main(m) }

// wantSound checks that the cluster exits 0, with no change and no finding above info.
func wantSound(t *testing.T, c *sandbox.Cluster) sandbox.Result {
	t.Helper()
	return wantReported(t, c)
}

// wantReported checks that the findings above info have exactly these codes, and that a repair leaves them alone.
func wantReported(t *testing.T, c *sandbox.Cluster, codes ...string) sandbox.Result {
	t.Helper()
	plan := wantPlan(t, c, codes...)
	if len(plan.Actions()) > 0 {
		t.Fatalf("want no change, got %v\n%s", plan.Actions(), plan)
	}
	if repair := c.Repair(); len(repair.Writes) > 0 || repair.Exit != plan.Exit {
		t.Fatalf("want a repair that writes nothing and exits %d\n%s", plan.Exit, repair)
	}
	return plan
}

// wantMended checks the whole round: the plan has exactly these codes above info, a repair mends them all,
// and a second one writes nothing. It returns the first plan and the first repair.
func wantMended(t *testing.T, c *sandbox.Cluster, codes ...string) (plan, repair sandbox.Result) {
	t.Helper()
	return wantPartlyMended(t, c, codes, nil)
}

// wantPartlyMended is wantMended for a cluster in which some findings remain after the repair.
func wantPartlyMended(t *testing.T, c *sandbox.Cluster, before, after []string) (plan, repair sandbox.Result) {
	t.Helper()
	plan = wantPlan(t, c, before...)
	if len(plan.Actions()) == 0 {
		t.Fatalf("want a change\n%s", plan)
	}
	if repair = c.Repair(); len(repair.Writes) == 0 {
		t.Fatalf("want a repair that writes\n%s", repair)
	}
	t.Logf("the repair wrote %v", repair.Writes)
	if remainder := wantReported(t, c, after...); repair.Exit != remainder.Exit {
		t.Fatalf("want the repair to exit %d, as the next plan does\n%s", remainder.Exit, repair)
	}
	return plan, repair
}

// wantPlan checks that planning writes nothing, finds exactly these codes above info, and exits by its report.
func wantPlan(t *testing.T, c *sandbox.Cluster, codes ...string) sandbox.Result {
	t.Helper()
	plan, exit := c.Plan(), 0
	switch {
	case len(plan.Actions()) > 0 || len(plan.Findings("error")) > 0:
		exit = 1
	case len(plan.Findings("unknown")) > 0:
		exit = 2
	}
	switch {
	case len(plan.Policies) == 0:
		t.Fatalf("want a report\n%s", plan)
	case len(plan.Writes) > 0:
		t.Fatalf("planning wrote\n%s", plan)
	case !slices.Equal(plan.Alarms(), slices.Sorted(slices.Values(codes))):
		t.Fatalf("want findings %v, got %v\n%s", codes, plan.Alarms(), plan)
	case plan.Exit != exit:
		t.Fatalf("want exit %d\n%s", exit, plan)
	}
	return plan
}
