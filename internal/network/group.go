package network

import (
	"net/netip"
	"slices"

	"github.com/nodejoin/nodejoin/internal/snapshot"
)

type group struct{ ingress, egress []groupRule }

type groupRule struct {
	snapshot.GroupRule
	// ranges includes those of the prefix lists that were read.
	ranges      []netip.Prefix
	unreadLists []string
}

func (v *VPC) indexGroups() {
	for _, live := range v.read.SecurityGroups.Value {
		v.groups[live.ID] = &group{ingress: v.parseRules(live.Ingress), egress: v.parseRules(live.Egress)}
	}
	slices.SortFunc(v.groupRanges, netip.Prefix.Compare)
	v.groupRanges = slices.Compact(v.groupRanges)
}

func (v *VPC) parseRules(rules []snapshot.GroupRule) []groupRule {
	var parsed []groupRule
	for _, live := range rules {
		if !live.Covers(snapshot.TCP, https) && !live.Covers(snapshot.TCP, kubeletPort) {
			continue
		}
		rule, cidrs := groupRule{GroupRule: live}, live.CIDRs
		for _, id := range live.PrefixLists {
			if list := v.read.PrefixLists[id]; list.Found() {
				cidrs = slices.Concat(cidrs, list.Value)
			} else {
				rule.unreadLists = append(rule.unreadLists, id)
			}
		}
		for _, cidr := range cidrs {
			rule.ranges = append(rule.ranges, parseRange(cidr))
		}
		v.groupRanges = append(v.groupRanges, rule.ranges...)
		parsed = append(parsed, rule)
	}
	return parsed
}

// groupsAllow takes the union of the groups' rules, for each range that the peer may be in.
func (v *VPC) groupsAllow(c crossing) coverage {
	var wanted []netip.Prefix
	for _, s := range c.peer.subnets {
		if addresses := s.addresses(c.ipv6); addresses.IsValid() {
			wanted = append(wanted, addresses)
		}
	}
	floor := none
	if len(wanted) == 0 {
		wanted = []netip.Prefix{anywhere(c.ipv6)}
		if c.peer.inVPC {
			floor = part
		}
	}
	covered := make([]coverage, len(wanted))
	for _, id := range c.at.groups {
		g := v.groups[id]
		if g == nil {
			floor = part
			continue
		}
		rules := g.egress
		if c.inbound {
			rules = g.ingress
		}
		for _, rule := range rules {
			if !rule.Covers(snapshot.TCP, c.port) {
				continue
			}
			if slices.ContainsFunc(rule.Groups, func(id string) bool { return slices.Contains(c.peer.groups, id) }) ||
				slices.Contains(rule.PrefixLists, c.peer.prefixList) {
				return whole
			}
			if slices.ContainsFunc(rule.unreadLists, func(id string) bool { return !v.gatewayLists[id] }) {
				floor = part
			}
			for i := range wanted {
				for _, addresses := range rule.ranges {
					covered[i] = max(covered[i], covers(addresses, wanted[i]))
				}
			}
		}
	}
	if slices.Min(covered) == whole {
		return whole
	}
	return max(floor, min(slices.Max(covered), part))
}
