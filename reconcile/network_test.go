package reconcile

import (
	"testing"

	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/snapshot"
	"github.com/nodejoin/nodejoin/internal/snapshot/snapshottest"
)

func TestRoutesOut(t *testing.T) {
	const private, public = snapshottest.PrivateTable, snapshottest.PublicTable
	publicOnPurpose := func(w *world) { w.class().PublicIP = new(true) }
	assigning := func(w *world) { w.subnet(snapshottest.PublicSubnet).AssignsPublicIP = true }
	runScenarios(t, map[string]scenario{
		"subnets without a way out share one finding": {
			given: withoutNAT, findings: []string{"error NoRouteOut"},
			says: []string{"Nodes in subnet-0a, subnet-0b cannot reach EC2, ECR or S3: the route table rtb-0private has no route for 0.0.0.0/0."},
		},
		"a subnet without an association has the main table": {
			given:    func(w *world) { w.addSubnet("subnet-0c", "10.0.32.0/20", "", snapshottest.DiscoveryTags()) },
			findings: []string{"error NoRouteOut"}, says: []string{"subnet-0c", "the main route table rtb-0main"},
		},
		"a main table with a way out serves": {given: together(defaultRoute(snapshottest.MainTable, snapshottest.NATGateway),
			func(w *world) { w.addSubnet("subnet-0c", "10.0.32.0/20", "", snapshottest.DiscoveryTags()) })},
		"a subnet that is not selected is not judged": {given: func(w *world) { w.addSubnet("subnet-0c", "10.0.32.0/20", "", nil) }},
		"a default route in two halves serves": {
			given: together(withoutNAT, addRoute(private, "0.0.0.0/1", snapshottest.NATGateway), addRoute(private, "128.0.0.0/1", snapshottest.NATGateway)),
		},
		"a blackhole route is named with its target": {
			given:    func(w *world) { w.routeTable(private).Routes[1].State = "blackhole" },
			findings: []string{"error RouteBlackholed"}, says: []string{"rtb-0private sends 0.0.0.0/0 to nat-0a"},
		},
		"a transit gateway cannot be proved": {given: defaultRoute(private, "tgw-0a"), findings: []string{"info PathUnproven"}, says: []string{"tgw-0a"}},
		"nor can a hub that may hold the endpoints": {
			given: together(withoutNAT, addRoute(private, "10.0.0.0/8", "tgw-0a")), findings: []string{"info PathUnproven"},
		},
		"nor can a proxy": {
			given: together(withoutNAT, func(w *world) { w.class().UserData.Proxy = true }), findings: []string{"info PathUnproven"}, says: []string{"proxy"},
		},
		"nor can a firewall between two subnets, in either direction": {
			given: addRoute(private, "10.0.16.0/20", "vpce-0f"), findings: []string{"info PathUnproven", "info PathUnproven"},
		},
		"without the classes, a fault of the tagged subnets is only a warning": {
			given: together(withoutNAT, taggedPublicSubnet, apiServerDown), findings: []string{"warning NoRouteOut"}, says: []string{"classes could not be read"},
		},

		"incident F: a public subnet gives nodes no address": {
			given: taggedPublicSubnet, findings: []string{"error NoPublicAddress"}, says: []string{"subnet-0p", "igw-0a", "add Untag to spec.allow"},
		},
		"a public subnet that assigns addresses serves": {given: together(taggedPublicSubnet, assigning)},
		"a class may ask for the address":               {given: together(taggedPublicSubnet, publicOnPurpose)},
		"a class may refuse the address": {
			given:    together(taggedPublicSubnet, assigning, func(w *world) { w.class().PublicIP = new(false) }),
			findings: []string{"error NoPublicAddress"}, says: []string{"associatePublicIPAddress: false"},
		},
		"a launch template may ask for it unseen": {given: together(taggedPublicSubnet, func(w *world) { w.class().LaunchTemplate = "own" })},
		"blocking ingress cuts off public nodes, and not a NAT": {
			given: together(taggedPublicSubnet, publicOnPurpose,
				func(w *world) { w.subnet(snapshottest.PublicSubnet).PublicAccessBlock = "block-ingress" }),
			findings: []string{"warning InternetAccessBlocked"}, says: []string{"Nodes in subnet-0p may fail"},
		},

		"a NAT whose subnet has no way out": {given: defaultRoute(public, ""), findings: []string{"error NATUnusable"}, says: []string{"rtb-0public"}},
		"a NAT in the subnet that it serves": {
			given: func(w *world) { w.nat().Subnet = "subnet-0a" }, findings: []string{"error NATUnusable"}, says: []string{"back to it"},
		},
		"a failed NAT":  {given: func(w *world) { w.nat().State = "failed" }, findings: []string{"error NATUnusable"}},
		"a private NAT": {given: func(w *world) { w.nat().Private = true }, findings: []string{"error NATUnusable"}},
		"a private NAT before a transit gateway": {
			given: together(defaultRoute(public, "tgw-0a"), func(w *world) { w.nat().Private = true }), findings: []string{"info PathUnproven"},
		},
		"a NAT before a detached gateway": {
			given: func(w *world) { w.routeTable(public).Routes[1].State = "blackhole" }, findings: []string{"error RouteBlackholed"}, says: []string{"igw-0a"},
		},
		"a regional NAT has a table and no subnet": {given: func(w *world) { w.nat().Subnet, w.nat().RouteTable = "", public }},
		"a shared VPC's NAT is not visible":        {given: func(w *world) { w.Network.NATGateways.Value = nil }, findings: []string{"info PathUnproven"}},
	}, plan.Network)
}

func TestPublicAccessCIDRs(t *testing.T) {
	const office = "198.51.100.0/24"
	runScenarios(t, map[string]scenario{
		"lack the NAT's address": {
			given: publicEndpointOnly(office), findings: []string{"error PublicEndpointRefusesNodes"}, says: []string{"Add 203.0.113.10/32"},
		},
		"hold the NAT's address":              {given: publicEndpointOnly(office, "203.0.113.0/28")},
		"do not matter beside private access": {given: func(w *world) { w.Cluster.Value.PublicAccessCIDRs = []string{office} }},
		"lack one of the NAT's two addresses": {
			given:    together(publicEndpointOnly("203.0.113.10/32"), func(w *world) { w.nat().PublicIPs = append(w.nat().PublicIPs, "203.0.113.11") }),
			findings: []string{"warning PublicEndpointRefusesNodes"},
		},
		"cannot hold a public node's address": {
			given:    together(publicEndpointOnly("203.0.113.10/32"), taggedPublicSubnet, func(w *world) { w.class().PublicIP = new(true) }),
			findings: []string{"error PublicEndpointRefusesNodes"}, says: []string{"Nodes in subnet-0p cannot"},
		},
		"may hold an address beyond a transit gateway": {
			given: together(publicEndpointOnly(office), defaultRoute(snapshottest.PrivateTable, "tgw-0a")), findings: []string{"info PathUnproven"},
		},
		"are out of reach of a private VPC": {
			given: together(privateCluster, publicEndpointOnly("0.0.0.0/0")), findings: []string{"error NoRouteOut"},
			says: []string{"cannot reach the API server:", "private endpoint access"},
		},
	}, plan.Network)
}

func TestSubnetsAndDNS(t *testing.T) {
	full := func(w *world) { w.subnet("subnet-0a").FreeAddresses = 0 }
	servers := func(servers ...string) func(*world) {
		return func(w *world) { w.Network.DHCPOptions.Value.NameServers = servers }
	}
	runScenarios(t, map[string]scenario{
		"a full subnet shuts its zone": {given: full, findings: []string{"error SubnetFull"}, says: []string{"subnet-0a", "us-west-2a"}},
		"unless the zone has another": {
			given: together(full, func(w *world) { w.subnet("subnet-0b").Zone = "us-west-2a" }), findings: []string{"warning SubnetFull"},
		},
		"one address is not none": {given: func(w *world) { w.subnet("subnet-0a").FreeAddresses = 1 }},
		"an unavailable subnet":   {given: func(w *world) { w.subnet("subnet-0a").State = "unavailable" }, findings: []string{"error SubnetUnusable"}},

		"DNS support is off":    {given: func(w *world) { w.Network.DNSSupport.Value = false }, findings: []string{"error VPCDNSDisabled"}, says: []string{"--enable-dns-support"}},
		"DNS hostnames are off": {given: func(w *world) { w.Network.DNSHostnames.Value = false }, findings: []string{"error VPCDNSDisabled"}, says: []string{"enableDnsHostnames"}},
		"no domain name": {
			given:    func(w *world) { w.Network.DHCPOptions.Value.DomainNames = nil },
			findings: []string{"warning DHCPOptionsIncomplete"}, says: []string{"us-west-2.compute.internal"},
		},
		"no name servers": {given: servers(), findings: []string{"warning DHCPOptionsIncomplete"}},
		"no option set": {
			given: func(w *world) { w.Network.DHCPOptions = snapshot.Absent[snapshot.DHCPOptions]() }, findings: []string{"info DHCPOptionsIncomplete"},
		},
		"custom name servers":          {given: servers("10.9.0.53"), findings: []string{"info PathUnproven"}, says: []string{"10.9.0.53"}},
		"Amazon's resolver by address": {given: servers("10.9.0.53", "10.0.0.2")},
	}, plan.Network)
}

func TestAFailedNetworkReadIsUnknownAndNeverAnError(t *testing.T) {
	blind := func(fail func(*snapshot.Network)) scenario {
		return scenario{
			given:    together(withEndpoints("ec2"), publicEndpointOnly("203.0.113.10/32"), func(w *world) { fail(&w.Network) }),
			findings: []string{"unknown ReadFailed"}, says: []string{"throttled"},
		}
	}
	const why = "throttled"
	runScenarios(t, map[string]scenario{
		"subnets":      blind(func(n *snapshot.Network) { n.Subnets = snapshot.Failed[[]snapshot.Subnet](why) }),
		"groups":       blind(func(n *snapshot.Network) { n.SecurityGroups = snapshot.Failed[[]snapshot.SecurityGroup](why) }),
		"route tables": blind(func(n *snapshot.Network) { n.RouteTables = snapshot.Failed[[]snapshot.RouteTable](why) }),
		"ACLs":         blind(func(n *snapshot.Network) { n.NetworkACLs = snapshot.Failed[[]snapshot.NetworkACL](why) }),
		"NAT gateways": blind(func(n *snapshot.Network) { n.NATGateways = snapshot.Failed[[]snapshot.NATGateway](why) }),
		"endpoints":    blind(func(n *snapshot.Network) { n.Endpoints = snapshot.Failed[[]snapshot.Endpoint](why) }),
		"DNS":          blind(func(n *snapshot.Network) { n.DNSHostnames = snapshot.Failed[bool](why) }),
		"DHCP options": blind(func(n *snapshot.Network) { n.DHCPOptions = snapshot.Failed[snapshot.DHCPOptions](why) }),
	}, plan.Network)
}
