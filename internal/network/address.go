package network

import "net/netip"

// coverage says how much of what is asked for a rule holds.
type coverage int

const (
	none coverage = iota
	// part is also the answer when it cannot be told.
	part
	whole
)

// parseRange gives the zero Prefix, which covers nothing, for what is not in CIDR notation.
func parseRange(cidr string) netip.Prefix {
	prefix, _ := netip.ParsePrefix(cidr)
	return prefix.Masked()
}

// anywhere stands for AWS's public addresses, which are not known from here.
func anywhere(ipv6 bool) netip.Prefix {
	if ipv6 {
		return netip.PrefixFrom(netip.IPv6Unspecified(), 0)
	}
	return netip.PrefixFrom(netip.IPv4Unspecified(), 0)
}

// carrierGrade is where clusters that run short of addresses put their pods.
var carrierGrade = netip.MustParsePrefix("100.64.0.0/10")

func covers(rule, wanted netip.Prefix) coverage {
	switch {
	case !rule.Overlaps(wanted):
		return none
	case rule.Bits() <= wanted.Bits():
		return whole
	case wanted.Bits() == 0 && (rule.Addr().IsPrivate() || carrierGrade.Contains(rule.Addr())):
		return none
	}
	return part
}

func familyNote(ipv6 bool) string {
	if ipv6 {
		return " over IPv6"
	}
	return ""
}
