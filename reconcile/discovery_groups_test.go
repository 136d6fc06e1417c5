package reconcile

import (
	"testing"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/internal/karpenter"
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
			given: together(added, running("default", cluster)), findings: []string{replaces}, says: []string{"3 instance(s) with sg-0c, and would select sg-0c, sg-0n"},
		},
		"with it, the plan says what follows": {
			given:    together(added, running("default", cluster), allowingRepair(v1alpha1.ReplaceNodes)),
			findings: []string{missing}, changes: create, says: []string{"Karpenter will replace"},
		},
		"a group that nodes have gets its tag back": {given: together(added, claim("True"), running("default", cluster, nodeGroupID)), findings: []string{missing}, changes: create},
		"so does their only group": {
			given: together(stripped, claim("True"), running("default", cluster)), findings: []string{missing, "error SelectorMatchesNothing"}, changes: create,
		},
		"only one of their two groups would have them replaced": {
			given: together(stripped, running("default", cluster, "sg-0undeclared")), findings: []string{replaces, "error SelectorMatchesNothing"},
		},
		"another class's nodes do not count":    {given: together(added, running("other", cluster)), findings: []string{missing}, changes: create},
		"claims tell where instances do not":    {given: together(added, claim("True")), findings: []string{replaces}},
		"a claim that never joined is no node":  {given: together(added, claim("Unknown")), findings: []string{missing}, changes: create},
		"instances tell without the API server": {given: together(added, running("default", cluster), apiServerDown), findings: []string{replaces}},
		"with neither, nothing is written":      {given: together(added, apiServerDown), findings: []string{"unknown DiscoveryTagMissing"}},
		"nor with nodes whose class and instances are unread": {
			given:    together(added, claim("True"), func(w *world) { w.Kubernetes.Classes = snapshot.Failed[[]snapshot.NodeClass]("forbidden") }),
			findings: []string{"unknown DiscoveryTagMissing"},
		},
		"a subnet's tag says that nodes elsewhere will go": {
			given: together(claim("True"), func(w *world) {
				w.policy.Spec.Discovery.Subnets = w.policy.Spec.Discovery.Subnets[:1]
				for _, subnet := range w.Network.Subnets.Value {
					delete(subnet.Tags, network.DiscoveryKey)
				}
			}),
			findings: []string{missing, "error SelectorMatchesNothing"}, changes: create, says: []string{"replaces any node that runs in a subnet"},
		},
		"a class in a file does not hide the live one's nodes": {
			given: together(added, running("default", cluster), func(w *world) {
				byID := *w.class()
				byID.SecurityGroupTerms = []snapshot.Term{{ID: cluster}}
				w.Kubernetes = karpenter.Objects{Classes: []snapshot.NodeClass{byID}}.Overlay(w.Kubernetes)
			}),
			findings: []string{replaces},
		},
		"nor does a pool in a file": {
			given: together(added, running("default", cluster), func(w *world) {
				moved := *w.firstPool()
				moved.Class.Name = "new"
				w.Kubernetes = karpenter.Objects{Pools: []snapshot.NodePool{moved}}.Overlay(w.Kubernetes)
			}),
			findings: []string{replaces},
		},
		"a Karpenter without drift replaces nothing": {
			given: together(added, running("default", cluster), func(w *world) { w.install().Version = "0.28.1" }), findings: []string{missing}, changes: create,
		},
	}, plan.Discovery)
}

func TestReplacingNodesIsARiskyWrite(t *testing.T) {
	for groups, want := range map[string]bool{snapshottest.ClusterGroup: true, nodeGroupID: false} {
		w := sound()
		together(declareNewGroup(nil), allowingRepair(v1alpha1.ReplaceNodes))(w)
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
			given:    together(twoClusterTaggedGroups, func(w *world) { w.install().Version = "0.5.0" }),
			findings: []string{"warning ClusterTagOnSeveralGroups"}, says: []string{"drops sg-0n"},
		},
		"a second such group is not made discoverable": {given: declareNewGroup(map[string]string{demoClusterTag: "owned"}), findings: []string{doubled}},
		"of two such groups, the cluster's own is tagged": {
			given: together(declareNewGroup(map[string]string{demoClusterTag: "owned"}), func(w *world) {
				delete(w.group(snapshottest.ClusterGroup).Tags, network.DiscoveryKey)
			}),
			findings: []string{doubled, "error DiscoveryTagMissing", "error SelectorMatchesNothing"}, changes: []string{"CreateTags"},
			says: []string{"Tag the security group sg-0c"},
		},
		"the cluster's tag is not put on a second group": {
			given: together(declareNewGroup(snapshottest.DiscoveryTags()), func(w *world) {
				w.policy.Spec.Discovery.Tags, w.policy.Spec.Discovery.Subnets = map[string]string{demoClusterTag: "owned"}, nil
			}),
			findings: []string{doubled},
		},
		"a group of another VPC":        {given: elsewhere(), findings: []string{"error SelectorMatchesOtherVPC"}},
		"one that is associated serves": {given: elsewhere(nodeGroupID)},
		"associations that were not read": {
			given: together(elsewhere(), func(w *world) { w.Network.AssociatedGroups = snapshot.Failed[[]string]("denied") }), findings: []string{"unknown ReadFailed"},
		},
	}, plan.Discovery)
}
