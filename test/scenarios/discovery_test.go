package scenarios

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/test/sandbox"
)

// wantCulprits checks that the finding with the code names each id.
func wantCulprits(t *testing.T, r sandbox.Result, code string, ids ...string) {
	t.Helper()
	for _, id := range ids {
		if !strings.Contains(r.Finding(code).Message, id) {
			t.Errorf("want %s to name %s\n%s", code, id, r)
		}
	}
}

func TestAStrippedTagComesBackOnASharedSubnet(t *testing.T) {
	c := sandbox.New(t)
	subnet := c.PrivateSubnets[0]
	c.Cloud.SetField("DescribeSubnets", subnet, "ownerId", "444455556666")
	c.Untag(sandbox.DiscoveryTag, subnet)
	c.Tag("team", "network", subnet)
	wantMended(t, c, "DiscoveryTagMissing")
	if tags := c.Tags(subnet); len(tags) != 2 || tags["team"] != "network" {
		t.Errorf("want the other tag kept, got %v", tags)
	}
}

func TestWhatCannotBeTaggedIsLeftAlone(t *testing.T) {
	c := sandbox.New(t)
	c.Tag(sandbox.DiscoveryTag, "other", c.PrivateSubnets[0])

	crowded := c.CreateSubnet("10.0.32.0/20", "c", c.PrivateRouteTable)
	var tags []ec2types.Tag
	for i := range 50 {
		tags = append(tags, ec2types.Tag{Key: new(fmt.Sprint("tag", i)), Value: new("x")})
	}
	sandbox.Must(c.EC2.CreateTags(t.Context(), &ec2.CreateTagsInput{Resources: []string{crowded}, Tags: tags}))(t)

	otherVPC := sandbox.Must(c.EC2.CreateVpc(t.Context(), &ec2.CreateVpcInput{CidrBlock: new("10.1.0.0/16")}))(t).Vpc.VpcId
	stray := *sandbox.Must(c.EC2.CreateSubnet(t.Context(), &ec2.CreateSubnetInput{VpcId: otherVPC, CidrBlock: new("10.1.0.0/24")}))(t).Subnet.SubnetId
	groupElsewhere := func(name string) string {
		return *sandbox.Must(c.EC2.CreateSecurityGroup(t.Context(), &ec2.CreateSecurityGroupInput{VpcId: otherVPC, GroupName: &name, Description: &name}))(t).GroupId
	}
	strayGroup, unrelated := groupElsewhere("stray"), groupElsewhere("unrelated")
	c.Tag(sandbox.DiscoveryTag, c.Name, stray, strayGroup)

	discovery := c.Policy.Spec.Discovery
	discovery.Subnets = append(discovery.Subnets, v1alpha1.SubnetTerm{ID: crowded}, v1alpha1.SubnetTerm{ID: c.PublicSubnet})
	c.Policy.Spec.Allow = []v1alpha1.RiskyRepair{v1alpha1.Untag}
	plan := wantReported(t, c, "DiscoveryTagConflict", "TagLimitReached", "SelectorMatchesOtherVPC", "DeclaredSubnetUnusable")
	wantCulprits(t, plan, "DiscoveryTagConflict", c.PrivateSubnets[0])
	wantCulprits(t, plan, "TagLimitReached", crowded)
	wantCulprits(t, plan, "DeclaredSubnetUnusable", c.PublicSubnet)
	for _, id := range []string{stray, strayGroup} {
		if !slices.ContainsFunc(plan.Findings("error"), func(f sandbox.Finding) bool { return f.Code == "SelectorMatchesOtherVPC" && f.Subject == id }) {
			t.Errorf("want %s reported\n%s", id, plan)
		}
	}
	if stored := c.Run("snapshot", "-f", c.PolicyFile()).Stdout; !strings.Contains(stored, strayGroup) || strings.Contains(stored, unrelated) {
		t.Errorf("want a snapshot with %s and without %s:\n%s", strayGroup, unrelated, stored)
	}
}

func TestAGroupThatRunningNodesLackNeedsReplaceNodes(t *testing.T) {
	c := sandbox.New(t)
	sandbox.Must(c.EC2.RunInstances(t.Context(), &ec2.RunInstancesInput{
		ImageId: &c.Image, MinCount: new(int32(1)), MaxCount: new(int32(1)), SubnetId: &c.PrivateSubnets[0], SecurityGroupIds: []string{c.ClusterSecurityGroup},
		TagSpecifications: []ec2types.TagSpecification{{ResourceType: ec2types.ResourceTypeInstance, Tags: []ec2types.Tag{
			{Key: new("kubernetes.io/cluster/" + c.Name), Value: new("owned")}, {Key: new("karpenter.sh/nodepool"), Value: new("default")},
		}}},
	}))(t)
	c.CreateSecurityGroup("monitoring")
	c.Policy.Spec.Discovery.SecurityGroups = append(c.Policy.Spec.Discovery.SecurityGroups, v1alpha1.SecurityGroupTerm{Name: "monitoring"})
	wantReported(t, c, "TagWouldReplaceNodes")

	c.Policy.Spec.Allow = []v1alpha1.RiskyRepair{v1alpha1.ReplaceNodes}
	wantMended(t, c, "DiscoveryTagMissing")
}

func TestIncidentITwoGroupsHaveTheClusterTag(t *testing.T) {
	c := sandbox.New(t)
	second := c.CreateSecurityGroup("nodes")
	c.Tag("kubernetes.io/cluster/"+c.Name, "owned", second)
	c.Policy.Spec.Discovery.SecurityGroups = append(c.Policy.Spec.Discovery.SecurityGroups, v1alpha1.SecurityGroupTerm{ID: second})
	wantReported(t, c, "TagWouldDoubleClusterTag")

	c.Tag(sandbox.DiscoveryTag, c.Name, second)
	plan := wantPlan(t, c, "ClusterTagOnSeveralGroups")
	wantCulprits(t, plan, "ClusterTagOnSeveralGroups", second, c.ClusterSecurityGroup)
	if plan.Exit != 0 {
		t.Errorf("want only a warning\n%s", plan)
	}
}

func TestIncidentFAPublicSubnetIsTagged(t *testing.T) {
	c := sandbox.New(t)
	c.Tag(sandbox.DiscoveryTag, c.Name, c.PublicSubnet)
	c.Tag("kubernetes.io/role/elb", "1", c.PublicSubnet)
	wantCulprits(t, wantReported(t, c, "NoPublicAddress"), "NoPublicAddress", c.PublicSubnet, c.InternetGateway)

	c.Policy.Spec.Allow = []v1alpha1.RiskyRepair{v1alpha1.Untag}
	plan, _ := wantMended(t, c, "NoPublicAddress")
	if tags := c.Tags(c.PublicSubnet); !slices.Equal(plan.Actions(), []string{"DeleteTags"}) || len(tags) != 1 || tags["kubernetes.io/role/elb"] != "1" {
		t.Errorf("want only the discovery tag removed, got %v after %v", tags, plan.Actions())
	}

	c.Tag(sandbox.DiscoveryTag, c.Name, c.PublicSubnet)
	c.PatchClass(`{associatePublicIPAddress: true}`)
	wantSound(t, c)
}
