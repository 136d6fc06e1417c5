package infer

import (
	"net/netip"
	"slices"

	"github.com/nodejoin/nodejoin/internal/karpenter"
	"github.com/nodejoin/nodejoin/internal/network"
	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// smallSubnet is the size of those that are set aside for the control plane or a transit gateway.
const smallSubnet = 28

func (s survey) subnets(classes []class) listing {
	if !s.Network.Subnets.Found() {
		return listing{note: "The subnets could not be read."}
	}
	all := slices.DeleteFunc(slices.Clone(s.Network.Subnets.Value), func(n snapshot.Subnet) bool { return n.VPC != s.cluster.VPC })
	vpc := network.New(s.Snapshot)
	tracers := tracersOf(vpc, classes)
	list := listing{note: "By id, because a tag that is lost cannot select its own subnet."}
	for _, subnet := range all {
		switch {
		case !carries(subnet.Tags, s.tags):
		case slices.ContainsFunc(tracers, func(t *network.Tracer) bool { return !t.Blocked(subnet.ID) }):
			list.add(false, subnet.ID, describeSubnet(subnet)...)
		default:
			list.add(true, subnet.ID, append(describeSubnet(subnet), "tagged, but no node can join from it")...)
		}
	}
	selectsNothing := slices.ContainsFunc(classes, func(c class) bool { return len(c.chain.Subnets) == 0 })
	switch {
	case len(list.entries) > 0:
		return list
	case !selectsNothing && !s.unasked:
		return listing{}
	}
	if !vpc.Complete() {
		return listing{note: "No subnet has the tags, and a read of the VPC failed, so none is proposed."}
	}
	list.note = "GUESS: no subnet has the tags. Nodes could join from these: keep those that are meant for them."
	for _, subnet := range s.proposeSubnets(all, classes, vpc, tracers) {
		list.add(s.unasked, subnet.ID, describeSubnet(subnet)...)
	}
	if len(list.entries) == 0 {
		list.note = "No subnet has the tags, and none was found that could be given them and would work."
	}
	return list
}

// tracersOf leaves groups out, whose faults are not a subnet's.
func tracersOf(vpc *network.VPC, classes []class) []*network.Tracer {
	if len(classes) == 0 {
		return []*network.Tracer{vpc.Tracer(network.Launch{})}
	}
	var tracers []*network.Tracer
	for _, c := range classes {
		if t := vpc.Tracer(network.Launch{PublicIP: c.PublicIP, Proxy: c.UserData.Proxy}); !slices.Contains(tracers, t) {
			tracers = append(tracers, t)
		}
	}
	return tracers
}

func (s survey) proposeSubnets(all []snapshot.Subnet, classes []class, vpc *network.VPC, tracers []*network.Tracer) []snapshot.Subnet {
	var terms []snapshot.Term
	var remembered []string
	wantsPublic := false
	for _, c := range classes {
		terms, remembered = append(terms, c.SubnetTerms...), append(remembered, c.Status.Subnets...)
		wantsPublic = wantsPublic || c.PublicIP != nil && *c.PublicIP
	}
	var usable []snapshot.Subnet
	for _, subnet := range all {
		if couldCarry(subnet.Tags, s.tags) && !slices.ContainsFunc(tracers, func(t *network.Tracer) bool { return t.Blocked(subnet.ID) }) {
			subnet.Tags = plus(subnet.Tags, s.tags)
			usable = append(usable, subnet)
		}
	}
	if !s.unasked {
		usable = karpenter.SelectSubnets(karpenter.Newest, terms, usable)
	}
	withoutAddress := vpc.Tracer(network.Launch{PublicIP: new(false)})
	return prefer(usable,
		func(n snapshot.Subnet) bool { return slices.Contains(remembered, n.ID) },
		func(n snapshot.Subnet) bool { return withoutAddress.Blocked(n.ID) == wantsPublic },
		func(n snapshot.Subnet) bool { cidr, _ := netip.ParsePrefix(n.CIDR); return cidr.Bits() < smallSubnet },
		func(n snapshot.Subnet) bool {
			path, _ := tracers[0].Trace(n.ID)
			return !slices.ContainsFunc(path, func(f network.Fault) bool { return f.Code == plan.PathUnproven })
		})
}

// prefer applies each wish in turn, unless it would leave nothing.
func prefer[T any](items []T, wishes ...func(T) bool) []T {
	for _, wish := range wishes {
		if slices.ContainsFunc(items, wish) {
			items = slices.DeleteFunc(items, func(item T) bool { return !wish(item) })
		}
	}
	return items
}

func describeSubnet(s snapshot.Subnet) []string { return []string{s.Zone, s.CIDR, s.Tags["Name"]} }
