package reconcile

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/nodejoin/nodejoin/internal/arn"
	"github.com/nodejoin/nodejoin/internal/iampolicy"
	"github.com/nodejoin/nodejoin/internal/karpenter"
	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/snapshot"
	"github.com/nodejoin/nodejoin/internal/snapshot/snapshottest"
)

const (
	allowEverything = `{"Effect":"Allow","Action":"*","Resource":"*"}`
	ownPolicyName   = "nodejoin-demo-us-west-2"
	otherRoleARN    = "arn:aws:iam::111122223333:role/team/Other"
)

func allowAllBut(actions ...string) string {
	list, _ := json.Marshal(actions) // Strings always encode.
	return `{"Effect":"Allow","Resource":"*","NotAction":` + string(list) + `}`
}

func documentOf(statements ...string) string {
	return `{"Version":"2012-10-17","Statement":[` + strings.Join(statements, ",") + `]}`
}

func (w *world) controllerRole() snapshot.Role {
	return w.IAM.Roles[arn.Key(w.policy.Spec.Controller.Role)].Value
}

// controllerHas replaces the controller's policies.
func (w *world) controllerHas(policies ...snapshot.Policy) {
	w.editRole(snapshottest.ControllerRole, func(r *snapshot.Role) { r.Policies = snapshot.Found(policies) })
}

// controllerMay makes the statements the controller's only policy, a managed one.
func (w *world) controllerMay(statements ...string) {
	w.controllerHas(snapshot.Policy{Name: "by-hand", ARN: "arn:aws:iam::111122223333:policy/by-hand", Document: documentOf(statements...)})
}

func (w *world) controllerTrusts(trust string) {
	w.editRole(snapshottest.ControllerRole, func(r *snapshot.Role) { r.Trust = trust })
}

// runsRelease installs a version of Karpenter, with a class of the generation that it brought.
func (w *world) runsRelease(version string) {
	w.install().Version = version
	v, _ := karpenter.ParseVersion(version)
	if !v.AtLeast(1, 0) {
		w.class().AMIFamily, w.class().AMITerms = "AL2", nil
	}
	if v.AtLeast(0, 32) {
		return
	}
	class, pool := w.class(), &w.Kubernetes.Pools.Value[0]
	class.Kind, class.Role, class.InstanceProfile = snapshot.KindAWSNodeTemplate, "", "nodes"
	pool.Kind, pool.Class = snapshot.KindProvisioner, class.Ref
	w.IAM.InstanceProfiles["nodes"] = snapshot.Found(snapshot.InstanceProfile{Name: "nodes", RoleARN: snapshottest.NodeRole})
}

func (w *world) awaitsKarpenter() {
	k := &w.Kubernetes
	k.Karpenter, k.Classes = snapshot.Absent[snapshot.Install](), snapshot.Absent[[]snapshot.NodeClass]()
	k.Pools, k.Claims = snapshot.Absent[[]snapshot.NodePool](), snapshot.Absent[[]snapshot.NodeClaim]()
}

// mendController makes the controller's changes as apply would, within IAM's limits, and checks that none is left.
func (w *world) mendController(t *testing.T) plan.Plan {
	t.Helper()
	before := w.plan()
	for _, change := range before.Applicable() {
		if change.Concern == plan.Controller {
			w.write(t, change.Write)
		}
	}
	inline := 0
	for _, policy := range w.controllerRole().Policies.Value {
		size := iampolicy.Size(policy.Document)
		if policy.ARN == "" {
			inline += size
		}
		if len(policy.Name) > 128 || inline > iampolicy.MaxInlineSize || policy.ARN != "" && size > iampolicy.MaxManagedSize {
			t.Errorf("IAM would refuse %s, of %d characters, with %d inline", policy.Name, size, inline)
		}
	}
	if _, changes, text := summarise(w.plan(), []plan.Concern{plan.Controller}); len(changes) > 0 {
		t.Errorf("a second repair would write:\n%s", text)
	}
	return before
}

func ownPolicyFor(role *snapshot.Role, write plan.GrantPermissions) *snapshot.Policy {
	policies := &role.Policies.Value
	if i := slices.IndexFunc(*policies, func(p snapshot.Policy) bool { return p.Name == write.PolicyName }); i >= 0 {
		return &(*policies)[i]
	}
	policy := snapshot.Policy{Name: write.PolicyName}
	if write.Managed {
		policy.ARN = arn.IAM(arn.Partition(role.ARN), arn.Account(role.ARN), "policy/"+policy.Name)
	}
	*policies = append(*policies, policy)
	return &(*policies)[len(*policies)-1]
}

func (w *world) wantControllerFindings(t *testing.T, want ...string) (text string) {
	t.Helper()
	got, _, text := summarise(w.plan(), []plan.Concern{plan.Controller})
	if !slices.Equal(got, want) {
		t.Errorf("want findings %v, got %v\n%s", want, got, text)
	}
	return text
}

// runControllerScenarios also checks that each plan converges in one repair.
func runControllerScenarios(t *testing.T, scenarios map[string]scenario) {
	t.Helper()
	runScenarios(t, scenarios, plan.Controller)
	for name, s := range scenarios {
		if len(s.changes) > 0 && !strings.HasSuffix(s.changes[0], "(withheld)") {
			t.Run(name+", and converges", func(t *testing.T) {
				w := sound()
				s.given(w)
				w.mendController(t)
			})
		}
	}
}
