package snapshottest

import "github.com/nodejoin/nodejoin/internal/snapshot"

// The sound VPC, 10.0.0.0/16. Its private subnets, subnet-0a and subnet-0b, are tagged and reach out
// through the NAT gateway. The public one is not tagged. The main route table has no way out.
const (
	PublicSubnet = "subnet-0p"
	MainTable    = "rtb-0main"
	PrivateTable = "rtb-0private"
	PublicTable  = "rtb-0public"
	NATGateway   = "nat-0a"
	NATAddress   = "203.0.113.10"
	DefaultACL   = "acl-0a"
)

// Subnet is an untagged subnet of the sound VPC, which no route table or network ACL lists yet.
func Subnet(id, zone, cidr string) snapshot.Subnet {
	return snapshot.Subnet{ID: id, VPC: VPC, Zone: zone, Owner: "111122223333", State: "available", CIDR: cidr, FreeAddresses: 250}
}

func soundNetwork() snapshot.Network {
	a, b := Subnet("subnet-0a", "us-west-2a", "10.0.0.0/20"), Subnet("subnet-0b", "us-west-2b", "10.0.16.0/20")
	a.Tags, b.Tags = DiscoveryTags(), DiscoveryTags()
	groupTags := DiscoveryTags()
	groupTags["kubernetes.io/cluster/demo"] = "owned"
	everything := snapshot.Ports{Protocol: snapshot.AnyProtocol}
	open := func() []snapshot.ACLRule {
		return []snapshot.ACLRule{
			{Number: 100, Allow: true, Ports: everything, CIDR: "0.0.0.0/0"},
			{Number: 32767, Ports: everything, CIDR: "0.0.0.0/0"},
		}
	}
	local := snapshot.Route{Destination: "10.0.0.0/16", Target: "local", State: "active"}
	outThrough := func(target string) []snapshot.Route {
		return []snapshot.Route{local, {Destination: "0.0.0.0/0", Target: target, State: "active"}}
	}
	return snapshot.Network{
		Subnets: snapshot.Found([]snapshot.Subnet{a, b, Subnet(PublicSubnet, "us-west-2a", "10.0.240.0/24")}),
		SecurityGroups: snapshot.Found([]snapshot.SecurityGroup{{
			ID: ClusterGroup, Name: "eks-cluster-sg-demo", VPC: VPC, Tags: groupTags,
			Ingress: []snapshot.GroupRule{{Ports: everything, Groups: []string{ClusterGroup}}},
			Egress:  []snapshot.GroupRule{{Ports: everything, CIDRs: []string{"0.0.0.0/0"}}},
		}}),
		RouteTables: snapshot.Found([]snapshot.RouteTable{
			{ID: MainTable, Main: true, Routes: []snapshot.Route{local}},
			{ID: PrivateTable, Subnets: []string{a.ID, b.ID}, Routes: outThrough(NATGateway)},
			{ID: PublicTable, Subnets: []string{PublicSubnet}, Routes: outThrough("igw-0a")},
		}),
		NetworkACLs: snapshot.Found([]snapshot.NetworkACL{{ID: DefaultACL, Subnets: []string{a.ID, b.ID, PublicSubnet}, Ingress: open(), Egress: open()}}),
		NATGateways: snapshot.Found([]snapshot.NATGateway{{ID: NATGateway, State: "available", Subnet: PublicSubnet, PublicIPs: []string{NATAddress}}}),
		Endpoints:   snapshot.Found[[]snapshot.Endpoint](nil),
		DNSSupport:  snapshot.Found(true), DNSHostnames: snapshot.Found(true),
		DHCPOptions: snapshot.Found(snapshot.DHCPOptions{
			ID: "dopt-0a", DomainNames: []string{"us-west-2.compute.internal"}, NameServers: []string{"AmazonProvidedDNS"},
		}),
	}
}
