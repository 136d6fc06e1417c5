package reconcile

import (
	"testing"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/internal/network"
	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/snapshot"
	"github.com/nodejoin/nodejoin/internal/snapshot/snapshottest"
)

const demoClusterTag = "kubernetes.io/cluster/demo"

func twoClusterTaggedGroups(w *world) {
	w.addGroup(nodeGroupID, map[string]string{network.DiscoveryKey: "demo", demoClusterTag: "owned"})
}

// declareNewGroup adds a group that lacks the discovery tag.
func declareNewGroup(tags map[string]string) func(*world) {
	return func(w *world) {
		w.addGroup(nodeGroupID, tags)
		discovery := w.policy.Spec.Discovery
		discovery.SecurityGroups = append(discovery.SecurityGroups, v1alpha1.SecurityGroupTerm{Name: "named-" + nodeGroupID})
	}
}

func TestTaggingGroupsOfRunningNodes(t *testing.T) {
	const missing, replaces, cluster = "error DiscoveryTagMissing", "error TagWouldReplaceNodes", snapshottest.ClusterGroup
	create, added := []string{"CreateTags"}, declareNewGroup(nil)
	stripped := func(w *world) { delete(w.group(cluster).Tags, network.DiscoveryKey) }
	running := func(pool string, groups ...string) func(*world) {
		return func(w *world) {
			w.Network.RunningGroups = snapshot.Found([]snapshot.RunningGroups{{Pool: pool, Groups: groups, Instances: 3}})
		}
	}
	claim := func(registered string) func(*world) {
		return func(w *world) {
			w.Kubernetes.Claims.Value = []snapshot.NodeClaim{{
				Class: w.class().Ref, CreatedAt: w.TakenAt, Conditions: []snapshot.Condition{{Type: snapshot.ConditionRegistered, Status: registered}},
			}}
		}
	}
	runScenarios(t, map[string]scenario{
		"with no nodes a group is just tagged": {given: added, findings: []string{missing}, changes: create},
		"a group that nodes lack needs ReplaceNodes": {
			given: steps(added, running("default", cluster)), findings: []string{replaces}, says: []string{"3 instance(s) with sg-0c, and would select sg-0c, sg-0n"},
		},
		"with it, the plan says what follows": {
			given:    steps(added, running("default", cluster), allowRisky(v1alpha1.ReplaceNodes)),
			findings: []string{missing}, changes: create, says: []string{"Karpenter will replace"},
		},
		"a group that nodes have gets its tag back": {given: steps(added, claim("True"), running("default", cluster, nodeGroupID)), findings: []string{missing}, changes: create},
		"so does their only group": {
			given: steps(stripped, claim("True"), running("default", cluster)), findings: []string{missing, "error SelectorMatchesNothing"}, changes: create,
		},
		"only one of their two groups would have them replaced": {
			given: steps(stripped, running("default", cluster, "sg-0undeclared")), findings: []string{replaces, "error SelectorMatchesNothing"},
		},
		"another class's nodes do not count":    {given: steps(added, running("other", cluster)), findings: []string{missing}, changes: create},
		"claims tell where instances do not":    {given: steps(added, claim("True")), findings: []string{replaces}},
		"a claim that never joined is no node":  {given: steps(added, claim("Unknown")), findings: []string{missing}, changes: create},
		"instances tell without the API server": {given: steps(added, running("default", cluster), apiServerUnreachable), findings: []string{replaces}},
		"with neither, nothing is written":      {given: steps(added, apiServerUnreachable), findings: []string{"unknown DiscoveryTagMissing"}},
		"a Karpenter without drift replaces nothing": {
			given: steps(added, running("default", cluster), func(w *world) { w.install().Version = "0.28.1" }), findings: []string{missing}, changes: create,
		},
	}, plan.Discovery)
}

func TestReplacingNodesIsARiskyWrite(t *testing.T) {
	for groups, want := range map[string]bool{snapshottest.ClusterGroup: true, nodeGroupID: false} {
		w := sound()
		steps(declareNewGroup(nil), allowRisky(v1alpha1.ReplaceNodes))(w)
		w.Network.RunningGroups = snapshot.Found([]snapshot.RunningGroups{{Pool: "default", Groups: []string{groups}, Instances: 1}})
		if write := w.plan().Changes[0].Write.(plan.CreateTags); write.ReplacesNodes != want {
			t.Errorf("for nodes with %s: got %+v", groups, write)
		}
	}
}

func TestSelectedGroups(t *testing.T) {
	const doubled = "error TagWouldDoubleClusterTag"
	elsewhere := func(associated ...string) func(*world) {
		return func(w *world) {
			w.addGroup(nodeGroupID, snapshottest.DiscoveryTags())
			w.group(nodeGroupID).VPC, w.Network.AssociatedGroups = "vpc-0z", snapshot.Found(associated)
		}
	}
	runScenarios(t, map[string]scenario{
		"incident I: two have the cluster's tag": {
			given: twoClusterTaggedGroups, findings: []string{"warning ClusterTagOnSeveralGroups"}, says: []string{"sg-0c, sg-0n", "--resources sg-0n --tags"},
		},
		"another cluster's tag does not count": {given: func(w *world) {
			w.addGroup(nodeGroupID, map[string]string{network.DiscoveryKey: "demo", "kubernetes.io/cluster/other": "owned"})
		}},
		"Karpenter 0.5 drops all but the first": {
			given:    steps(twoClusterTaggedGroups, func(w *world) { w.install().Version = "0.5.0" }),
			findings: []string{"warning ClusterTagOnSeveralGroups"}, says: []string{"drops sg-0n"},
		},
		"a second such group is not made discoverable": {given: declareNewGroup(map[string]string{demoClusterTag: "owned"}), findings: []string{doubled}},
		"of two such groups, the cluster's own is tagged": {
			given: steps(declareNewGroup(map[string]string{demoClusterTag: "owned"}), func(w *world) {
				delete(w.group(snapshottest.ClusterGroup).Tags, network.DiscoveryKey)
			}),
			findings: []string{doubled, "error DiscoveryTagMissing", "error SelectorMatchesNothing"}, changes: []string{"CreateTags"},
			says: []string{"Tag the security group sg-0c"},
		},
		"the cluster's tag is not put on a second group": {
			given: steps(declareNewGroup(snapshottest.DiscoveryTags()), func(w *world) {
				w.policy.Spec.Discovery.Tags, w.policy.Spec.Discovery.Subnets = map[string]string{demoClusterTag: "owned"}, nil
			}),
			findings: []string{doubled},
		},
		"a group of another VPC":        {given: elsewhere(), findings: []string{"error SelectorMatchesOtherVPC"}},
		"one that is associated serves": {given: elsewhere(nodeGroupID)},
		"associations that were not read": {
			given: steps(elsewhere(), func(w *world) { w.Network.AssociatedGroups = snapshot.Failed[[]string]("denied") }), findings: []string{"unknown ReadFailed"},
		},
	}, plan.Discovery)
}
