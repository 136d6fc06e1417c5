package network

import (
	"net/netip"
	"slices"
)

// CustomResolvers reports whether nodes ask only name servers other than Amazon's.
func (v *VPC) CustomResolvers() bool { return v.customResolvers }

// isAmazonResolver knows the VPC's resolver by name, by its fixed addresses, and as the VPC's base plus two.
func (v *VPC) isAmazonResolver(server string) bool {
	if server == "AmazonProvidedDNS" || server == "169.254.169.253" || server == "fd00:ec2::253" {
		return true
	}
	address, _ := netip.ParseAddr(server)
	for _, t := range v.tables {
		if slices.ContainsFunc(t.routes, func(r route) bool {
			return r.Target == localTarget && r.to.IsValid() && r.to.Addr().Next().Next() == address
		}) {
			return true
		}
	}
	return false
}

// resolverDetour is for a leg to a private name, which other name servers may resolve to a public address.
func (j *journey) resolverDetour() string {
	if !j.customResolvers || j.from.table == nil || hasBlock(j.exit().faults) {
		return ""
	}
	return "the VPC's custom name servers may send nodes to the public address instead"
}
