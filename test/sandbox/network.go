package sandbox

import (
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// DiscoveryTag is the key that the class's selectors look for, with the cluster's name as its value.
const DiscoveryTag = "karpenter.sh/discovery"

// Network holds the ids of a cluster's VPC, 10.0.0.0/16. Its main route table has no way out.
type Network struct {
	VPC string
	// PrivateSubnets are 10.0.0.0/20 and 10.0.16.0/20. They are tagged, and reach out through the NAT gateway.
	PrivateSubnets []string
	// PublicSubnet is 10.0.240.0/24. It is not tagged, holds the NAT gateway, and assigns no public addresses.
	PublicSubnet                        string
	PrivateRouteTable, PublicRouteTable string
	InternetGateway, NATGateway         string
	NATAddress                          string
	// ClusterSecurityGroup is EKS's own: open to itself, and tagged for discovery.
	ClusterSecurityGroup string
}

func (c *Cluster) buildNetwork() {
	t, ctx := c.t, c.t.Context()
	t.Helper()
	c.VPC = *Must(c.EC2.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/16")}))(t).Vpc.VpcId
	Must(c.EC2.ModifyVpcAttribute(ctx, &ec2.ModifyVpcAttributeInput{VpcId: &c.VPC, EnableDnsHostnames: &ec2types.AttributeBooleanValue{Value: new(true)}}))(t)
	dhcp := Must(c.EC2.CreateDhcpOptions(ctx, &ec2.CreateDhcpOptionsInput{DhcpConfigurations: []ec2types.NewDhcpConfiguration{
		{Key: new("domain-name"), Values: []string{c.Region + ".compute.internal"}},
		{Key: new("domain-name-servers"), Values: []string{"AmazonProvidedDNS"}},
	}}))(t)
	Must(c.EC2.AssociateDhcpOptions(ctx, &ec2.AssociateDhcpOptionsInput{VpcId: &c.VPC, DhcpOptionsId: dhcp.DhcpOptions.DhcpOptionsId}))(t)

	c.InternetGateway = *Must(c.EC2.CreateInternetGateway(ctx, &ec2.CreateInternetGatewayInput{}))(t).InternetGateway.InternetGatewayId
	Must(c.EC2.AttachInternetGateway(ctx, &ec2.AttachInternetGatewayInput{VpcId: &c.VPC, InternetGatewayId: &c.InternetGateway}))(t)
	c.PublicRouteTable = c.CreateRouteTable(ec2.CreateRouteInput{GatewayId: &c.InternetGateway})
	c.PublicSubnet = c.CreateSubnet("10.0.240.0/24", "a", c.PublicRouteTable)

	address := Must(c.EC2.AllocateAddress(ctx, &ec2.AllocateAddressInput{Domain: ec2types.DomainTypeVpc, Address: new("203.0.113.10")}))(t)
	nat := Must(c.EC2.CreateNatGateway(ctx, &ec2.CreateNatGatewayInput{SubnetId: &c.PublicSubnet, AllocationId: address.AllocationId}))(t)
	c.NATGateway, c.NATAddress = *nat.NatGateway.NatGatewayId, *address.PublicIp
	c.PrivateRouteTable = c.CreateRouteTable(ec2.CreateRouteInput{NatGatewayId: &c.NATGateway})
	c.PrivateSubnets = []string{c.CreateSubnet("10.0.0.0/20", "a", c.PrivateRouteTable), c.CreateSubnet("10.0.16.0/20", "b", c.PrivateRouteTable)}

	c.ClusterSecurityGroup = c.CreateSecurityGroup("eks-cluster-sg-" + c.Name)
	Must(c.EC2.AuthorizeSecurityGroupIngress(ctx, &ec2.AuthorizeSecurityGroupIngressInput{
		GroupId:       &c.ClusterSecurityGroup,
		IpPermissions: []ec2types.IpPermission{{IpProtocol: new("-1"), UserIdGroupPairs: []ec2types.UserIdGroupPair{{GroupId: &c.ClusterSecurityGroup}}}},
	}))(t)
	c.Tag("kubernetes.io/cluster/"+c.Name, "owned", c.ClusterSecurityGroup)
	c.Tag(DiscoveryTag, c.Name, c.PrivateSubnets[0], c.PrivateSubnets[1], c.ClusterSecurityGroup)
}

// CreateRouteTable makes a table whose route for 0.0.0.0/0 goes to the target that is set in the input.
func (c *Cluster) CreateRouteTable(target ec2.CreateRouteInput) string {
	c.t.Helper()
	table := Must(c.EC2.CreateRouteTable(c.t.Context(), &ec2.CreateRouteTableInput{VpcId: &c.VPC}))(c.t).RouteTable.RouteTableId
	target.RouteTableId, target.DestinationCidrBlock = table, new("0.0.0.0/0")
	Must(c.EC2.CreateRoute(c.t.Context(), &target))(c.t)
	return *table
}

// CreateSubnet makes an untagged subnet in zone "a", "b" or "c". With no route table it uses the main one.
func (c *Cluster) CreateSubnet(cidr, zone, routeTable string) string {
	c.t.Helper()
	subnet := Must(c.EC2.CreateSubnet(c.t.Context(), &ec2.CreateSubnetInput{VpcId: &c.VPC, CidrBlock: &cidr, AvailabilityZone: new(c.Region + zone)}))(c.t).Subnet.SubnetId
	if routeTable != "" {
		Must(c.EC2.AssociateRouteTable(c.t.Context(), &ec2.AssociateRouteTableInput{RouteTableId: &routeTable, SubnetId: subnet}))(c.t)
	}
	return *subnet
}

// CreateSecurityGroup makes an untagged group that lets nothing in and everything out.
func (c *Cluster) CreateSecurityGroup(name string) string {
	c.t.Helper()
	return *Must(c.EC2.CreateSecurityGroup(c.t.Context(), &ec2.CreateSecurityGroupInput{VpcId: &c.VPC, GroupName: &name, Description: &name}))(c.t).GroupId
}

// Tag sets one tag on EC2 resources.
func (c *Cluster) Tag(key, value string, ids ...string) {
	c.t.Helper()
	Must(c.EC2.CreateTags(c.t.Context(), &ec2.CreateTagsInput{Resources: ids, Tags: []ec2types.Tag{{Key: &key, Value: &value}}}))(c.t)
}

// Untag removes one tag from EC2 resources.
func (c *Cluster) Untag(key string, ids ...string) {
	c.t.Helper()
	Must(c.EC2.DeleteTags(c.t.Context(), &ec2.DeleteTagsInput{Resources: ids, Tags: []ec2types.Tag{{Key: &key}}}))(c.t)
}

// Tags returns the tags of an EC2 resource.
func (c *Cluster) Tags(id string) map[string]string {
	c.t.Helper()
	tags := map[string]string{}
	filter := []ec2types.Filter{{Name: new("resource-id"), Values: []string{id}}}
	for pages := ec2.NewDescribeTagsPaginator(c.EC2, &ec2.DescribeTagsInput{Filters: filter}); pages.HasMorePages(); {
		for _, tag := range Must(pages.NextPage(c.t.Context()))(c.t).Tags {
			tags[*tag.Key] = *tag.Value
		}
	}
	return tags
}
