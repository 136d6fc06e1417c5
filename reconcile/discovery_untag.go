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
			Concern: plan.Discovery, Subject: id, Diff: tagDiff("- ", untaggable[id].Tags),
			Summary: fmt.Sprintf("Untag the subnet %s, from which no node can join; Karpenter will replace the nodes that run there", id),
			Write:   untaggable[id],
		})
	}
}

// untaggable gives the removals, by subnet. No policy declares such a subnet, and every class
// that would lose it cannot use it and has another that it can, or gains one by this plan.
func (f *facts) untaggable(vpc *network.VPC) map[string]plan.DeleteTags {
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
	tracers, keepsOne, gainsOne := map[*class]*network.Tracer{}, map[*class]bool{}, map[*class]string{}
	gained := selecting(karpenter.SelectSubnets, f.version, f.tagged.subnets)
	for _, c := range classes {
		tracers[c] = vpc.Tracer(f.launchOf(c, c.groups))
		usable := func(s snapshot.Subnet) bool {
			return s.VPC == f.cluster.VPC && !subnetIsFull(&s) && !tracers[c].Blocked(s.ID)
		}
		keepsOne[c] = slices.ContainsFunc(c.subnets, usable)
		if at := slices.IndexFunc(gained(c.SubnetTerms), usable); at >= 0 && !keepsOne[c] {
			gainsOne[c] = gained(c.SubnetTerms)[at].ID
		}
	}
	removals := map[string]plan.DeleteTags{}
	for id, losers := range f.switchingSubnets(classes, without, with) {
		if slices.ContainsFunc(losers, func(c *class) bool { return !keepsOne[c] && gainsOne[c] == "" || !tracers[c].Blocked(id) }) {
			continue
		}
		removal := plan.DeleteTags{ResourceID: id, Tags: removed[id]}
		for _, c := range losers {
			if !keepsOne[c] {
				removal.After = append(removal.After, gainsOne[c])
			}
		}
		removals[id] = removal
	}
	return removals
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
