package install

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	rbacv1 "k8s.io/api/rbac/v1"
)

// grantsOf lists what an install's RBAC lets a workload do, as "verb resource[/name] in namespace".
func grantsOf(t *testing.T, manifests string, w workload) (grants []string) {
	t.Helper()
	objects := objectsOf(t, manifests)
	for _, object := range objects {
		if !strings.HasSuffix(object.GetKind(), "RoleBinding") {
			continue
		}
		binding := typed[rbacv1.RoleBinding](t, object.Object)
		if !slices.Contains(binding.Subjects, rbacv1.Subject{Kind: "ServiceAccount", Name: w.Spec.ServiceAccountName, Namespace: namespace}) {
			continue
		}
		var rules []rbacv1.PolicyRule
		for _, role := range objects {
			if role.GetKind() == binding.RoleRef.Kind && role.GetName() == binding.RoleRef.Name && role.GetNamespace() == binding.Namespace {
				rules = typed[rbacv1.Role](t, role.Object).Rules
			}
		}
		if len(rules) == 0 {
			t.Errorf("the binding %s names a role that is not installed with it", binding.Name)
		}
		for _, rule := range rules {
			grants = append(grants, spelledOut(rule, cmp.Or(binding.Namespace, "all"))...)
		}
	}
	slices.Sort(grants)
	return grants
}

func spelledOut(rule rbacv1.PolicyRule, scope string) (grants []string) {
	for _, verb := range rule.Verbs {
		for _, resource := range slices.Concat(rule.Resources, rule.NonResourceURLs) {
			if len(rule.ResourceNames) == 0 {
				grants = append(grants, fmt.Sprintf("%s %s in %s", verb, resource, scope))
			}
			for _, name := range rule.ResourceNames {
				grants = append(grants, fmt.Sprintf("%s %s/%s in %s", verb, resource, name, scope))
			}
		}
	}
	return grants
}

func (w workload) allowWrites() (kinds []string) {
	for _, arg := range w.args() {
		if list, ok := strings.CutPrefix(arg, "--allow-writes="); ok && list != "" {
			kinds = append(kinds, strings.Split(list, ",")...)
		}
	}
	return kinds
}

func TestRBACGrowsOnlyWithAllowWrites(t *testing.T) {
	growth := map[string][]string{
		"access":  {"create configmaps in kube-system", "update configmaps/aws-auth in kube-system"},
		"recheck": {"patch ec2nodeclasses in all"},
	}
	for name, manifests := range installs(t) {
		for _, w := range workloadsOf(t, manifests) {
			if name == "config/manager" {
				continue // It is a part, with no RBAC.
			}
			var want []string
			if w.kind == "Deployment" {
				events := map[bool]string{false: "default", true: "all"}[name == "bundle"] // OLM cannot make a Role in another namespace.
				want = []string{
					"patch nodejoinpolicies/status in all", "create tokenreviews in all", "create subjectaccessreviews in all",
					"create events in " + events, "patch events in " + events, "create events in " + namespace, "patch events in " + namespace,
					"create leases in " + namespace, "update leases/nodejoin in " + namespace,
				}
			}
			for _, kind := range w.allowWrites() {
				want = append(want, growth[kind]...)
			}
			slices.Sort(want)
			grants := grantsOf(t, manifests, w)
			if !slices.Contains(grants, "list nodejoinpolicies in all") {
				t.Errorf("%s: the %s cannot read policies", name, w.kind)
			}
			if diff := gocmp.Diff(want, slices.DeleteFunc(grants, isHarmlessRead), gocmp.Comparer(slices.Equal[[]string])); diff != "" {
				t.Errorf("%s: the %s, with %v, must (-) and may (+):\n%s", name, w.kind, w.allowWrites(), diff)
			}
		}
	}
}

func isHarmlessRead(grant string) bool {
	words := strings.Fields(grant)
	return slices.Contains([]string{"get", "list", "watch"}, words[0]) && !slices.Contains([]string{"*", "secrets", "configmaps"}, words[1])
}

func TestDefaultInstallsOnlyReport(t *testing.T) {
	for _, name := range []string{"config/default", "config/drift-report", "chart", "bundle"} {
		if workloads := workloadsOf(t, installs(t)[name]); len(workloads) != 1 || len(workloads[0].allowWrites()) > 0 {
			t.Errorf("%s: want one workload that may write nothing, got %v", name, workloads)
		}
	}
}
