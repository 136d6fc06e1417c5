package reconcile

import (
	"fmt"
	"maps"
	"slices"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/internal/karpenter"
	"github.com/nodejoin/nodejoin/internal/network"
	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

func (t tagging) untagSubnets() {
	if !t.allows(v1alpha1.Untag) {
		return
	}
	untaggable := t.untaggable(network.New(t.snap))
	for _, id := range slices.Sorted(maps.Keys(untaggable)) {
		t.p.Propose(plan.Change{
			Concern: plan.Discovery, Subject: id, Diff: tagDiff("- ", untaggable[id]),
			Summary: fmt.Sprintf("Untag the subnet %s, from which no node can join; Karpenter will replace the nodes that run there", id),
			Write:   plan.DeleteTags{ResourceID: id, Tags: untaggable[id]},
		})
	}
}

// untaggable gives the tags to remove, by subnet. No policy declares such a subnet, and every class
// that would lose it cannot use it and has another that it can.
func (f *facts) untaggable(vpc *network.VPC) map[string]map[string]string {
	if f.spec.Discovery == nil || len(f.classes) == 0 || !vpc.Complete() {
		return nil
	}
	classes := f.selectingClasses()
	tags := f.tagsSelectedBy(classes)
	removed := map[string]map[string]string{}
	var with, without []snapshot.Subnet
	for _, subnet := range f.undeclaredSubnets() {
		ours, rest := map[string]string{}, maps.Clone(subnet.Tags)
		for key, value := range tags {
			if has, ok := subnet.Tags[key]; ok && has == value {
				ours[key] = value
				delete(rest, key)
			}
		}
		if len(ours) > 0 {
			with, removed[subnet.ID] = append(with, subnet), ours
			subnet.Tags = rest
			without = append(without, subnet)
		}
	}
	tracers, keepsOne := map[*class]*network.Tracer{}, map[*class]bool{}
	for _, c := range classes {
		tracers[c] = vpc.Tracer(f.launchOf(c, c.groups))
		keepsOne[c] = slices.ContainsFunc(c.subnets, func(s snapshot.Subnet) bool {
			return s.VPC == f.cluster.VPC && !subnetIsFull(&s) && !tracers[c].Blocked(s.ID)
		})
	}
	losers := f.switchingSubnets(classes, without, with)
	maps.DeleteFunc(removed, func(id string, _ map[string]string) bool {
		return len(losers[id]) == 0 || slices.ContainsFunc(losers[id], func(c *class) bool { return !keepsOne[c] || !tracers[c].Blocked(id) })
	})
	return removed
}

// tagsSelectedBy leaves out the declared tags that no selector names, which are there for something else.
func (f *facts) tagsSelectedBy(classes []*class) map[string]string {
	declared, selected := network.DeclaredBy(f.spec).Tags, map[string]string{}
	for _, c := range classes {
		for _, term := range c.SubnetTerms {
			for key := range term.Tags {
				if value, ours := declared[key]; ours {
					selected[key] = value
				}
			}
		}
	}
	return selected
}

func (f *facts) undeclaredSubnets() []snapshot.Subnet {
	all, declared := f.snap.Network.Subnets.Value, map[string]bool{}
	for _, policy := range f.allPolicies() {
		for _, subnet := range karpenter.SelectSubnets(karpenter.Newest, network.DeclaredBy(policy.Spec).Subnets, all) {
			declared[subnet.ID] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(s snapshot.Subnet) bool { return s.VPC != f.cluster.VPC || declared[s.ID] })
}
