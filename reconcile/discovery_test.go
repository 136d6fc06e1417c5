package reconcile

import (
	"fmt"
	"testing"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/internal/network"
	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/snapshot"
	"github.com/nodejoin/nodejoin/internal/snapshot/snapshottest"
)

func subnetsStripped(ids ...string) func(*world) {
	return func(w *world) {
		for _, id := range ids {
			w.subnet(id).Tags = map[string]string{}
		}
	}
}

func declareSubnet(term v1alpha1.SubnetTerm) func(*world) {
	return func(w *world) { w.policy.Spec.Discovery.Subnets = append(w.policy.Spec.Discovery.Subnets, term) }
}

func withoutDiscovery(w *world) { w.policy.Spec.Discovery = nil }

func TestTaggingSubnets(t *testing.T) {
	const missing, unusable = "error DiscoveryTagMissing", "error DeclaredSubnetUnusable"
	one, both, create := subnetsStripped("subnet-0a"), subnetsStripped("subnet-0a", "subnet-0b"), []string{"CreateTags"}
	declarePublic := declareSubnet(v1alpha1.SubnetTerm{ID: snapshottest.PublicSubnet})
	crowded := func(n int) func(*world) {
		return together(one, func(w *world) {
			w.subnet("subnet-0a").Tags["aws:cloudformation:stack-name"] = "not counted"
			for i := range n {
				w.subnet("subnet-0a").Tags[fmt.Sprint("tag", i)] = ""
			}
		})
	}
	othersValue := func(w *world) { w.subnet("subnet-0a").Tags[network.DiscoveryKey] = "other" }
	runScenarios(t, map[string]scenario{
		"a stripped tag comes back": {given: one, findings: []string{missing}, changes: create, says: []string{"+ karpenter.sh/discovery=demo"}},
		"incident J: the tag is on the cluster": {
			given:    together(both, func(w *world) { w.Cluster.Value.Tags = snapshottest.DiscoveryTags() }),
			findings: []string{missing, missing, "error SelectorMatchesNothing"}, changes: []string{"CreateTags", "CreateTags"},
			says: []string{"the EKS cluster itself has karpenter.sh/discovery=demo", "Repair, which tags the declared subnets."},
		},
		"incident J: what is not declared is not tagged": {
			given: together(both, withoutDiscovery), findings: []string{"error SelectorMatchesNothing"},
			says: []string{"EC2NodeClass/default selects a subnet tagged karpenter.sh/discovery=demo", "nodejoin init"},
		},
		"a selector with another value is told of the right one": {
			given:    func(w *world) { w.class().SubnetTerms[0].Tags[network.DiscoveryKey] = "Demo" },
			findings: []string{"error SelectorMatchesNothing"}, says: []string{`subnets have "demo"`},
		},
		"a shared subnet is tagged in this account": {
			given:    together(both, func(w *world) { w.subnet("subnet-0a").Owner = "444455556666" }),
			findings: []string{missing, missing, "error SelectorMatchesNothing"}, changes: []string{"CreateTags", "CreateTags"},
			says: []string{"shared by the account 444455556666"},
		},
		"a class that is being deleted needs no subnet": {given: together(both, withoutDiscovery, func(w *world) { w.class().Deleting = true })},
		"a term may select by other tags": {
			given: together(declareSubnet(v1alpha1.SubnetTerm{Tags: map[string]string{"tier": "*"}}), func(w *world) {
				w.addSubnet("subnet-0c", "10.0.32.0/20", snapshottest.PrivateTable, map[string]string{"tier": "private"})
			}),
			findings: []string{missing}, changes: create,
		},
		"a term matches nothing": {given: declareSubnet(v1alpha1.SubnetTerm{ID: "subnet-0z"}), findings: []string{"error DeclaredTermMatchesNothing"}},
		"nothing is tagged in another VPC": {
			given: together(one, func(w *world) { w.subnet("subnet-0a").VPC = "vpc-0z" }), findings: []string{"error DeclaredTermMatchesNothing"}, says: []string{"vpc-0z"},
		},
		"a selector matches in another VPC": {
			given:    together(taggedPublicSubnet, allowingRepair(v1alpha1.Untag), func(w *world) { w.subnet(snapshottest.PublicSubnet).VPC = "vpc-0z" }),
			findings: []string{"error SelectorMatchesOtherVPC"}, says: []string{"subnet-0p", "vpc-0z"},
		},
		"another cluster's value stays": {given: othersValue, findings: []string{"error DiscoveryTagConflict"}, says: []string{"karpenter.sh/discovery/demo"}},
		"a key of one's own shares the subnet": {
			given: together(othersValue, func(w *world) {
				w.policy.Spec.Discovery = &v1alpha1.Discovery{Tags: map[string]string{"karpenter.sh/discovery/demo": "1"}, Subnets: []v1alpha1.SubnetTerm{{ID: "subnet-0a"}}}
			}),
			findings: []string{missing}, changes: create,
		},
		"50 tags leave no room": {given: crowded(50), findings: []string{"error TagLimitReached"}},
		"49 tags do":            {given: crowded(49), findings: []string{missing}, changes: create},

		"a subnet from which no node could join is not tagged": {given: declarePublic, findings: []string{unusable}, says: []string{"igw-0a"}},
		"it is if the class gives nodes an address": {
			given: together(declarePublic, func(w *world) { w.class().PublicIP = new(true) }), findings: []string{missing}, changes: create,
		},
		"it is not if that strands another class": {
			given:    together(declarePublic, secondClass(func(c *snapshot.NodeClass) { c.PublicIP = new(true) })),
			findings: []string{unusable},
		},
		"a subnet that the control plane alone does not admit is not tagged": {
			given: together(one, nodesInOwnGroup, admit(snapshottest.ClusterGroup, 443, "10.0.16.0/20")), findings: []string{unusable},
		},
		"a fault of the groups everywhere is not the subnet's": {given: together(one, nodesInOwnGroup), findings: []string{missing}, changes: create},
		"a path that cannot be proved will do":                 {given: together(one, defaultRoute(snapshottest.PrivateTable, "tgw-0a")), findings: []string{missing}, changes: create},
		"a full subnet gets its tag back": {
			given: together(one, func(w *world) { w.subnet("subnet-0a").FreeAddresses = 0 }), findings: []string{missing}, changes: create,
		},
		"a path that was not read is no reason to write": {
			given:    together(one, func(w *world) { w.Network.RouteTables = snapshot.Failed[[]snapshot.RouteTable]("denied") }),
			findings: []string{"unknown DiscoveryTagMissing"},
		},
		"subnets that were not read are not absent": {
			given: func(w *world) { w.Network.Subnets = snapshot.Failed[[]snapshot.Subnet]("denied") }, findings: []string{"unknown ReadFailed"},
		},
		"tags are mended before Karpenter exists": {
			given:    together(one, func(w *world) { w.Kubernetes.Classes = snapshot.Absent[[]snapshot.NodeClass]() }),
			findings: []string{missing}, changes: create,
		},
		"and without the API server":                  {given: together(one, apiServerDown), findings: []string{missing}, changes: create},
		"but not on a subnet that a class decides on": {given: together(declarePublic, apiServerDown), findings: []string{"unknown DiscoveryTagMissing"}},
	}, plan.Discovery)
}

func secondClass(edit func(*snapshot.NodeClass)) func(*world) {
	return func(w *world) {
		second := *w.class()
		second.Name = "second"
		edit(&second)
		w.Kubernetes.Classes.Value = append(w.Kubernetes.Classes.Value, second)
	}
}

func TestUntag(t *testing.T) {
	incidentF := together(taggedPublicSubnet, allowingRepair(v1alpha1.Untag))
	runScenarios(t, map[string]scenario{
		"mends incident F":            {given: incidentF, changes: []string{"DeleteTags"}, says: []string{"subnet-0p", "- karpenter.sh/discovery=demo", "Karpenter will replace"}},
		"must be allowed":             {given: taggedPublicSubnet},
		"leaves a subnet that works":  {given: together(incidentF, func(w *world) { w.subnet(snapshottest.PublicSubnet).AssignsPublicIP = true })},
		"leaves one that may work":    {given: together(incidentF, defaultRoute(snapshottest.PublicTable, "tgw-0a"))},
		"leaves one that is declared": {given: together(incidentF, declareSubnet(v1alpha1.SubnetTerm{ID: snapshottest.PublicSubnet}))},
		"leaves one that another policy declares": {given: together(incidentF, func(w *world) {
			w.peers = []*v1alpha1.NodeJoinPolicy{{Spec: v1alpha1.NodeJoinPolicySpec{
				Discovery: &v1alpha1.Discovery{Subnets: []v1alpha1.SubnetTerm{{ID: snapshottest.PublicSubnet}}},
			}}}
		})},
		"leaves one that another class can use": {given: together(incidentF, secondClass(func(c *snapshot.NodeClass) { c.PublicIP = new(true) }))},
		"leaves one that is selected by id": {
			given: together(incidentF, func(w *world) {
				w.class().SubnetTerms = append(w.class().SubnetTerms, snapshot.Term{ID: snapshottest.PublicSubnet})
			}),
		},
		"leaves one that is only full": {given: together(allowingRepair(v1alpha1.Untag), func(w *world) {
			w.addSubnet("subnet-0c", "10.0.32.0/20", snapshottest.PrivateTable, snapshottest.DiscoveryTags())
			w.subnet("subnet-0c").FreeAddresses = 0
		})},
		"leaves them all when none works": {given: together(incidentF, withoutNAT)},
		"removes the only tag once others are there": {
			given:    together(incidentF, subnetsStripped("subnet-0a", "subnet-0b")),
			findings: []string{"error DiscoveryTagMissing", "error DiscoveryTagMissing"}, changes: []string{"CreateTags", "CreateTags", "DeleteTags"},
		},
		"needs every read":  {given: together(incidentF, func(w *world) { w.Network.NetworkACLs = snapshot.Failed[[]snapshot.NetworkACL]("denied") })},
		"needs the classes": {given: together(incidentF, apiServerDown)},
	}, plan.Discovery)
}
