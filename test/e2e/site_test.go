//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

// site is a cluster in which Karpenter runs and instances try to join.
type site struct {
	*sandbox.Cluster
	t          *testing.T
	controller *controller
	kubelets   *kubelets
	table      *table
	began      time.Time
}

// newSite builds a sound cluster with Karpenter's real CRDs. Break it, then call start.
func newSite(t *testing.T, options sandbox.Options) *site {
	t.Helper()
	if _, err := os.Stat(filepath.Join(karpenterDir, "controller")); err != nil {
		t.Fatalf("Karpenter %q is not built: run `make e2e`", karpenterVersion)
	}
	options.Karpenter, options.Generation = karpenterVersion, sandbox.NoCRDs
	c := sandbox.New(t, options)
	c.Cloud.ReplayReads() // or polling would keep moto busy
	c.Kube.InstallCRDs(filepath.Join(karpenterDir, "crds"))
	c.Generation = sandbox.V1
	c.AddNodeClass("default")
	c.Kube.Patch(c.NodePool("default"), `spec: {disruption: {consolidateAfter: Never}}`)
	return &site{Cluster: c, t: t, kubelets: newKubelets(t, c), controller: newController(t, c), table: &table{}, began: time.Now()}
}

// start runs Karpenter. When the test ends, all that it asked of AWS is held against the request table.
func (s *site) start() {
	s.t.Helper()
	s.table.add(s)
	s.t.Cleanup(func() { s.table.wantCovered(s.t, s.controller.checks()) })
	s.controller.start()
}

// await lets instances boot until the condition holds.
func (s *site) await(what string, condition func() error) {
	s.t.Helper()
	sandbox.Eventually(s.t, what, func() error {
		if s.t.Failed() {
			s.t.FailNow()
		}
		s.controller.wantRunning()
		s.kubelets.bootAll()
		return condition()
	})
	s.t.Logf("%3.0f s: %s", time.Since(s.began).Seconds(), what)
}

// repair runs nodejoin, which must find something to mend.
func (s *site) repair() sandbox.Result {
	s.t.Helper()
	before := len(s.Cloud.Calls())
	plan := s.Plan()
	wrote := func(call sandbox.Call) bool { return call.Write && call.AccessKey == s.AccessKey }
	if plan.Exit != 1 || len(plan.Actions()) == 0 || slices.ContainsFunc(s.Cloud.Calls()[before:], wrote) {
		s.t.Fatalf("want a plan with changes, that writes nothing\n%s", plan)
	}
	s.t.Logf("nodejoin finds %v, and repairs with %v", plan.Alarms(), plan.Actions())
	repair := s.Run("repair", "--yes", "-f", s.PolicyFile())
	if repair.Exit > 1 {
		s.t.Fatalf("the repair failed\n%s", repair)
	}
	repair.Report = plan.Report
	return repair
}

// wantClean checks that nodejoin, too, thinks the cluster sound, with Karpenter's real objects in it.
func (s *site) wantClean() {
	s.t.Helper()
	if plan := s.Plan(); plan.Exit != 0 || len(plan.Alarms()) > 0 {
		s.t.Errorf("want a clean plan\n%s", plan)
	}
}

// wantNodeToComeAndGo is how every repair must end.
func (s *site) wantNodeToComeAndGo() {
	s.t.Helper()
	claim := s.launch()
	s.awaitNode(claim)
	s.wantClean()
	s.deleteClaim(claim)
	s.awaitRemoval(claim)
}
