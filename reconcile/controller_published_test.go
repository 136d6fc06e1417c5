package reconcile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nodejoin/nodejoin/internal/karpenter"
	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// publishedPolicies are other projects' and not part of this one. They are tested when they lie beside the checkout.
func publishedPolicies(t *testing.T, glob string) (policies []snapshot.Policy) {
	t.Helper()
	const folder = "../../shared/policies"
	if _, err := os.Stat(folder); err != nil {
		t.Skip("there is no ../shared/policies beside the checkout")
	}
	paths, _ := filepath.Glob(filepath.Join(folder, glob))
	if len(paths) == 0 {
		t.Fatalf("no policy matches %s", glob)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		name := strings.TrimSuffix(filepath.Base(path), ".json")
		policies = append(policies, snapshot.Policy{Name: name, ARN: "arn:aws:iam::111122223333:policy/" + name, Document: string(text)})
	}
	return policies
}

// asInTheGuide has Spot, a queue, and the endpoint that the guide set until Karpenter could find it.
func asInTheGuide(version string, policies ...snapshot.Policy) *world {
	w := sound()
	w.runsRelease(version)
	w.controllerHas(slices.Clone(policies)...)
	w.install().InterruptionQueue, w.Kubernetes.Pools.Value[0].Spot = "demo", true
	if v, _ := karpenter.ParseVersion(version); !v.AtLeast(0, 25) {
		w.install().ClusterEndpoint = w.Cluster.Value.Endpoint
	}
	return w
}

func TestEachReleasesOwnPolicyPlansClean(t *testing.T) {
	for _, policy := range publishedPolicies(t, "karpenter-[01]*.json") {
		t.Run(policy.Name, func(t *testing.T) {
			w := asInTheGuide(strings.TrimPrefix(policy.Name, "karpenter-"), policy)
			w.class().CapacityReservations, w.class().PlacementGroup = true, true
			w.install().FeatureGates = map[string]bool{"ReservedCapacity": true}
			w.wantControllerFindings(t)
		})
	}
	t.Run("1.14 in six parts, with zonal shift", func(t *testing.T) {
		w := asInTheGuide("1.14.0", publishedPolicies(t, "split/*.json")...)
		w.install().ZonalShift = true
		w.wantControllerFindings(t)
	})
}

func TestOtherToolsPoliciesPlanCleanForTheirRelease(t *testing.T) {
	for policy, version := range map[string]string{"terraform-aws-eks-21.19.0": "1.14.0", "terraform-aws-eks-20.37.2-v1": "1.0.0", "eksctl-0.230.0": "1.10.0"} {
		t.Run(policy, func(t *testing.T) {
			w := asInTheGuide(version, publishedPolicies(t, policy+".json")...)
			w.install().InterruptionQueue = "" // Each tool names the queue in its own way.
			w.wantControllerFindings(t)
		})
	}
}

func TestKnownGapsOfPublishedPolicies(t *testing.T) {
	for name, test := range map[string]struct {
		policy, version, says string
		given                 func(*world)
	}{
		"B":                           {"eksctl-0.167.0", "0.32.1", "iam:GetInstanceProfile", nil},
		"E":                           {"blueprints-addons-1.10.1", "0.32.1", `"*karpenter*", and the request has "web"`, func(w *world) { w.class().Tags = map[string]string{"Name": "web"} }},
		"an own image parameter":      {"karpenter-1.14", "1.14.0", "parameter/ami", func(w *world) { w.class().AMITerms = []snapshot.AMITerm{{SSMParameter: "/ami"}} }},
		"zonal shift on the ARN":      {"karpenter-1.12", "1.12.0", "arc-zonal-shift:GetManagedResource", func(w *world) { w.install().ZonalShift = true }},
		"0.33 tags Spot requests":     {"karpenter-0.32", "0.33.0", "spot-instances-request", nil},
		"a Provisioner's tags":        {"karpenter-0.31", "0.32.1", "karpenter.sh/provisioner-name", nil},
		"a policy newer than its use": {"karpenter-1.0", "0.37.0", "eks:eks-cluster-name", nil},
		"a tag that nothing sets":     {"terraform-aws-eks-19.21.0", "0.32.1", "ec2:ResourceTag/karpenter.sh/discovery", nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := asInTheGuide(test.version, publishedPolicies(t, test.policy+".json")...)
			if test.given != nil {
				test.given(w)
			}
			if text := w.wantControllerFindings(t, permissionError...); !strings.Contains(text, test.says) {
				t.Errorf("want %q in\n%s", test.says, text)
			}
		})
	}
}

func TestEveryPublishedPolicyIsToppedUpForEveryRelease(t *testing.T) {
	pairs, stale := 0, 0
	for _, policy := range publishedPolicies(t, "*.json") {
		for _, version := range []string{"0.8.0", "0.27.0", "0.31.0", "0.32.1", "0.37.0", "1.0.0", "1.7.0", "1.15.0"} {
			w := asInTheGuide(version, policy)
			if slices.ContainsFunc(w.mendController(t).Changes, func(c plan.Change) bool { return c.Concern == plan.Controller }) {
				stale++
			}
			if pairs++; w.controllerRole().Policies.Value[0] != policy {
				t.Errorf("%s was edited for %s", policy.Name, version)
			}
			if findings, _, text := summarise(w.plan(), []plan.Concern{plan.Controller}); len(findings) > 0 {
				t.Errorf("%s for %s, after the repair:\n%s", policy.Name, version, text)
			}
		}
	}
	t.Logf("%d of %d pairs of policy and release needed a grant", stale, pairs)
}
