package network

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

const localTarget = "local"

type table struct {
	id string
	// routes has the longest prefixes first.
	routes []route
}

type route struct {
	snapshot.Route
	// to is not valid for a prefix list.
	to netip.Prefix
}

func (r route) via(kind string) bool { return strings.HasPrefix(r.Target, kind+"-") }
func (r route) blackhole() bool      { return r.State == "blackhole" }
func (r route) toGatewayEndpoint() bool {
	return r.via("vpce") && strings.HasPrefix(r.Destination, "pl-")
}

func (v *VPC) indexTables() {
	var main *table
	v.tables = map[string]*table{}
	for _, live := range v.read.RouteTables.Value {
		t := &table{id: live.ID}
		for _, r := range live.Routes {
			if r.State != "filtered" {
				t.routes = append(t.routes, route{Route: r, to: parseRange(r.Destination)})
			}
		}
		slices.SortStableFunc(t.routes, func(a, b route) int { return b.to.Bits() - a.to.Bits() })
		for _, r := range t.routes {
			if r.toGatewayEndpoint() {
				v.gatewayLists[r.Destination] = true
			}
		}
		for _, s := range v.lookUp(live.Subnets) {
			s.table = t
		}
		if v.tables[t.id] = t; live.Main {
			main = t
		}
	}
	for _, s := range v.subnets {
		if s.table == nil {
			s.table, s.onMainTable = main, true
		}
	}
}

// Some of AWS's public addresses, by which a default route is known even when it is split in halves.
var (
	awsIPv4 = netip.MustParsePrefix("52.0.0.0/8")
	awsIPv6 = netip.MustParsePrefix("2600::/12")
)

func (t *table) defaultRoute(ipv6 bool) (route, bool) {
	if ipv6 {
		return t.routeTo(awsIPv6)
	}
	return t.routeTo(awsIPv4)
}

func (t *table) routeTo(addresses netip.Prefix) (route, bool) {
	for _, r := range t.routes {
		if covers(r.to, addresses) == whole {
			return r, true
		}
	}
	return route{}, false
}

// sideDoor is a route to another network, which may hold shared endpoints or a proxy.
func (t *table) sideDoor() string {
	for _, r := range t.routes {
		if r.Target != localTarget && !r.blackhole() && !r.toGatewayEndpoint() && !r.to.Addr().Is6() {
			return fmt.Sprintf("it sends %s to %s, where shared endpoints or a proxy may be", r.Destination, r.Target)
		}
	}
	return ""
}

// leadsTo finds a route that overrides the local one, as for a firewall between subnets.
func (t *table) leadsTo(s *subnet, ipv6 bool) []Fault {
	if t == nil {
		return nil
	}
	r, found := t.routeTo(s.addresses(ipv6))
	switch {
	case !found || r.Target == localTarget || r.to.Bits() == 0:
		return nil
	case r.blackhole():
		return []Fault{t.blackholed(r)}
	}
	return []Fault{t.handsOver(r)}
}

func (t *table) blackholed(r route) Fault {
	return broken(plan.RouteBlackholed, t.id,
		fmt.Sprintf("the route table %s sends %s to %s, which is deleted or detached (a blackhole route)", t.id, r.Destination, r.Target),
		fmt.Sprintf("Point the route for %s in %s at a target that exists.", r.Destination, t.id))
}

func (t *table) handsOver(r route) Fault {
	return unproven(r.Target, fmt.Sprintf("%s is routed to %s, and what happens beyond it cannot be seen", r.Destination, r.Target))
}
