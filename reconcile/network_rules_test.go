package reconcile

import (
	"testing"

	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/snapshot"
	"github.com/nodejoin/nodejoin/internal/snapshot/snapshottest"
)

func TestSecurityGroupRules(t *testing.T) {
	const cluster = snapshottest.ClusterGroup
	admitted := together(nodesInOwnGroup, admit(cluster, 443, nodeGroupID))
	listed := func(cidr string) func(*world) {
		return together(nodesInOwnGroup, admit(cluster, 443, "pl-0a"), func(w *world) {
			w.Network.PrefixLists = map[string]snapshot.Read[[]string]{"pl-0a": snapshot.Found([]string{cidr})}
		})
	}
	runScenarios(t, map[string]scenario{
		"incident H: the control plane does not admit the nodes' group": {
			given: nodesInOwnGroup, findings: []string{"error SecurityGroupBlocks"},
			says: []string{
				"cannot reach the API server: no group of the control plane [sg-0c] allows inbound TCP 443 from the nodes [sg-0n].",
				"aws ec2 authorize-security-group-ingress --group-id sg-0c --ip-permissions 'IpProtocol=tcp,FromPort=443,ToPort=443,UserIdGroupPairs=[{GroupId=sg-0n}]'",
			},
		},
		"admitted by group":   {given: admitted},
		"admitted by address": {given: together(nodesInOwnGroup, admit(cluster, 443, "10.0.0.0/16"))},
		"admitted by a further group of the control plane": {given: together(nodesInOwnGroup, func(w *world) {
			w.addGroup("sg-0x", nil)
			w.Cluster.Value.ExtraSecurityGroups = []string{"sg-0x"}
		}, admit("sg-0x", 443, nodeGroupID))},
		"admitted on another port":  {given: together(nodesInOwnGroup, admit(cluster, 444, nodeGroupID)), findings: []string{"error SecurityGroupBlocks"}},
		"admitted in part":          {given: together(nodesInOwnGroup, admit(cluster, 443, "10.0.0.0/20"), admit(cluster, 443, "10.0.16.0/24")), findings: []string{"info PathUnproven"}},
		"admitted by a prefix list": {given: listed("10.0.0.0/8")},
		"a prefix list of others":   {given: listed("192.168.0.0/16"), findings: []string{"error SecurityGroupBlocks"}},
		"a prefix list not read":    {given: together(nodesInOwnGroup, admit(cluster, 443, "pl-0a")), findings: []string{"info PathUnproven"}},
		"a public endpoint lets the kubelet in, but not the pods": {
			given: together(nodesInOwnGroup, publicEndpointOnly("0.0.0.0/0")), findings: []string{"warning SecurityGroupBlocks"}, says: []string{"kubernetes Service"},
		},
		"the kubelet's port is shut": {
			given: together(admitted, func(w *world) { w.group(nodeGroupID).Ingress = nil }), findings: []string{"warning SecurityGroupBlocks"},
			says: []string{"The control plane cannot reach the kubelets", "inbound TCP 10250"},
		},
		"nodes may send only within the VPC": {
			given:    together(admitted, func(w *world) { w.group(nodeGroupID).Egress = []snapshot.GroupRule{groupRuleFor(443, "10.0.0.0/16")} }),
			findings: []string{"error SecurityGroupBlocks"}, says: []string{"cannot reach EC2, ECR or S3", "outbound TCP 443 to the internet"},
		},
		"incident I: Karpenter 0.5 drops the group that is admitted": {
			given: together(twoClusterTaggedGroups, func(w *world) {
				w.install().Version, w.group(cluster).Position = "0.5.3", 9
			}, admit(nodeGroupID, 10250, cluster)),
			findings: []string{"error SecurityGroupBlocks"},
		},
		"a later Karpenter keeps it": {given: together(twoClusterTaggedGroups, func(w *world) { w.install().Version, w.group(cluster).Position = "0.5.4", 9 })},
	}, plan.Network)
}

// ownACL moves a subnet to an ACL that has these rules before its catch-all.
func ownACL(subnet string, ingress, egress []snapshot.ACLRule) func(*world) {
	return func(w *world) {
		last := snapshot.ACLRule{Number: 32767, Ports: snapshot.Ports{Protocol: snapshot.AnyProtocol}, CIDR: "0.0.0.0/0"}
		w.Network.NetworkACLs.Value = append(w.Network.NetworkACLs.Value,
			snapshot.NetworkACL{ID: "acl-0own", Subnets: []string{subnet}, Ingress: append(ingress, last), Egress: append(egress, last)})
	}
}

func TestNetworkACLs(t *testing.T) {
	type rules = []snapshot.ACLRule
	allow := func(from, to int32, cidr string) snapshot.ACLRule {
		return snapshot.ACLRule{Number: 100, Allow: true, Ports: tcpPorts(from, to), CIDR: cidr}
	}
	deny := func(port int32, cidr string) snapshot.ACLRule {
		return snapshot.ACLRule{Number: 90, Ports: tcpPorts(port, port), CIDR: cidr}
	}
	const world4, vpc, nat = "0.0.0.0/0", "10.0.0.0/16", snapshottest.PublicSubnet
	open, inVPC := allow(0, 65535, world4), allow(0, 65535, vpc)
	onlyThird := func(w *world) {
		w.addSubnet("subnet-0c", "10.0.32.0/20", snapshottest.PrivateTable, nil)
		w.class().SubnetTerms = []snapshot.Term{{ID: "subnet-0c"}}
	}
	nodes := func(ingress, egress rules) func(*world) {
		return together(onlyThird, ownACL("subnet-0c", ingress, egress))
	}
	runScenarios(t, map[string]scenario{
		"the least that works": {given: nodes(
			rules{allow(32768, 60999, world4), allow(10250, 10250, vpc)}, rules{allow(443, 443, world4), allow(1024, 65535, vpc)})},
		"an earlier deny wins": {
			given: nodes(rules{open}, rules{inVPC, deny(443, world4), open}), findings: []string{"error NetworkACLBlocks"},
			says: []string{"rule 90 of the network ACL acl-0own denies outbound TCP 443 to 0.0.0.0/0", "numbered below 90"},
		},
		"a later deny does not": {given: nodes(rules{open}, rules{open, deny(443, world4)})},
		"replies need a rule of their own": {
			given: nodes(rules{inVPC, allow(443, 443, world4)}, rules{open}), findings: []string{"error NetworkACLBlocks"},
			says: []string{"the replies, inbound TCP 32768-60999 from 0.0.0.0/0"},
		},
		"the control plane's subnets are shut out": {
			given: nodes(rules{open}, rules{deny(443, "10.0.0.0/19"), open}), findings: []string{"error NetworkACLBlocks"}, says: []string{"the API server"},
		},
		"one of them is": {given: nodes(rules{open}, rules{deny(443, "10.0.0.0/20"), open}), findings: []string{"warning NetworkACLBlocks"}},
		"one of them shuts nodes out": {
			given: together(onlyThird, ownACL("subnet-0a", rules{deny(443, "10.0.32.0/20"), open}, rules{open})), findings: []string{"warning NetworkACLBlocks"},
			says: []string{"denies inbound TCP 443"},
		},
		"the kubelet's port is shut":        {given: nodes(rules{deny(10250, vpc), open}, rules{open}), findings: []string{"warning NetworkACLBlocks"}},
		"a few bad addresses are shut":      {given: nodes(rules{open}, rules{deny(443, "198.51.100.0/24"), open})},
		"only some public ranges are open":  {given: nodes(rules{open}, rules{inVPC, allow(443, 443, "52.0.0.0/10")}), findings: []string{"info PathUnproven"}},
		"the NAT's subnet shuts RDP's port": {given: ownACL(nat, rules{deny(3389, world4), open}, rules{open})},
		"the NAT's subnet lets no reply in": {given: ownACL(nat, rules{inVPC}, rules{open}), findings: []string{"error NetworkACLBlocks"}, says: []string{"1024-65535"}},
		"the NAT uses lower ports than Linux": {
			given: ownACL(nat, rules{inVPC, allow(32768, 65535, world4)}, rules{open}), findings: []string{"warning NetworkACLBlocks"},
		},
	}, plan.Network)
}

func TestIPv6Paths(t *testing.T) {
	const vpc = "2001:db8::/56"
	ipv6 := func(w *world) {
		w.Cluster.Value.IPv6, w.Cluster.Value.Endpoint = true, "https://0123.gr7.eks-cluster.us-west-2.api.aws"
		for id, cidr := range map[string]string{"subnet-0a": "2001:db8:0:1::/64", "subnet-0b": "2001:db8:0:2::/64"} {
			w.subnet(id).IPv6CIDR, w.subnet(id).AssignsIPv6 = cidr, true
		}
		addRoute(snapshottest.PrivateTable, vpc, "local")(w)
		addRoute(snapshottest.PrivateTable, "::/0", "eigw-0a")(w)
		acl, open := &w.Network.NetworkACLs.Value[0], snapshot.ACLRule{Number: 101, Allow: true, Ports: tcpPorts(0, 65535), CIDR: "::/0"}
		acl.Ingress, acl.Egress = append([]snapshot.ACLRule{open}, acl.Ingress...), append([]snapshot.ACLRule{open}, acl.Egress...)
		for i := range w.Network.SecurityGroups.Value {
			w.Network.SecurityGroups.Value[i].Egress[0].CIDRs = []string{"0.0.0.0/0", "::/0"}
		}
	}
	runScenarios(t, map[string]scenario{
		"a dual-stack cluster is sound": {given: ipv6},
		"a subnet has no IPv6 range":    {given: together(ipv6, func(w *world) { w.subnet("subnet-0b").IPv6CIDR = "" }), findings: []string{"error SubnetUnusable"}},
		"a subnet assigns no address":   {given: together(ipv6, func(w *world) { w.subnet("subnet-0b").AssignsIPv6 = false }), findings: []string{"warning SubnetUnusable"}},
		"a subnet has no IPv4 range":    {given: together(ipv6, func(w *world) { w.subnet("subnet-0b").CIDR = "" }), findings: []string{"error SubnetUnusable"}},
		"an IPv4 rule does not admit IPv6": {
			given: together(nodesInOwnGroup, ipv6, admit(snapshottest.ClusterGroup, 443, "10.0.0.0/16")), findings: []string{"error SecurityGroupBlocks"}, says: []string{"over IPv6"},
		},
		"an IPv6 rule does":                       {given: together(nodesInOwnGroup, ipv6, admit(snapshottest.ClusterGroup, 443, vpc))},
		"the public endpoint may admit IPv6 only": {given: together(ipv6, publicEndpointOnly(vpc))},
		"an IPv4 cluster cannot use that":         {given: publicEndpointOnly(vpc), findings: []string{"error PublicEndpointRefusesNodes"}},
		"AWS's services still need IPv4":          {given: together(ipv6, withoutNAT), findings: []string{"error NoRouteOut"}},
	}, plan.Network)
}
