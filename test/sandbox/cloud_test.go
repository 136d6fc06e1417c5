package sandbox_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

func TestAccessEntriesBehaveAsInEKS(t *testing.T) {
	c := sandbox.New(t)
	create := func(arn, kind string, groups ...string) error {
		_, err := c.EKS.CreateAccessEntry(t.Context(), &eks.CreateAccessEntryInput{ClusterName: &c.Name, PrincipalArn: &arn, Type: &kind, KubernetesGroups: groups})
		return err
	}
	pathed := c.CreateRole("team/nodes", sandbox.ServiceTrust("ec2.amazonaws.com"))
	wantCode(t, create(c.RoleARN(c.NodeRole), "EC2_WINDOWS"), "ResourceInUseException")
	wantCode(t, create(c.RoleARN("nodes"), "EC2_LINUX"), "InvalidParameterException")
	wantCode(t, create(pathed, "STANDARD", "system:nodes"), "InvalidParameterException")
	if err := create(pathed, "EC2_LINUX"); err != nil || !slices.Equal(c.AccessEntry(pathed).KubernetesGroups, []string{"system:nodes"}) {
		t.Errorf("a role with its path gets %v", err)
	}
	c.RecreateNodeRole()
	if c.AccessEntry(c.RoleARN(c.NodeRole)) == nil || c.EntryAdmits(c.NodeRole) {
		t.Error("the entry of a recreated role must stay, and no longer admit it")
	}
	c.EditCluster(func(cluster *ekstypes.Cluster) { cluster.AccessConfig = nil })
	wantCode(t, create(pathed, "EC2_LINUX"), "InvalidRequestException")
}

func TestLimitsAndPages(t *testing.T) {
	c := sandbox.New(t)
	ctx := t.Context()
	large := fmt.Sprintf(`{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::a+%%41/%s"}]}`, strings.Repeat("x", 6200))
	_, err := c.IAM.CreatePolicy(ctx, &iam.CreatePolicyInput{PolicyName: new("large"), PolicyDocument: &large})
	wantCode(t, err, "LimitExceeded")
	c.PutInline(c.NodeRole, "first", large)
	if c.Inline(c.NodeRole)["first"] != large {
		t.Error("a document does not come back as it was sent")
	}
	_, err = c.IAM.PutRolePolicy(ctx, &iam.PutRolePolicyInput{RoleName: &c.NodeRole, PolicyName: new("second"), PolicyDocument: &large})
	wantCode(t, err, "LimitExceeded")

	spot := &iam.CreateServiceLinkedRoleInput{AWSServiceName: new("spot.amazonaws.com")}
	if name := *sandbox.Must(c.IAM.CreateServiceLinkedRole(ctx, spot))(t).Role.RoleName; name != "AWSServiceRoleForEC2Spot" {
		t.Errorf("the Spot role is called %s", name)
	}
	_, err = c.IAM.CreateServiceLinkedRole(ctx, spot)
	wantCode(t, err, "InvalidInput")

	c.Cloud.SetPageSize(1)
	c.Cloud.SetField("DescribeSubnets", c.PublicSubnet, "availableIpAddressCount", "0")
	var free []int32
	inVPC := &ec2.DescribeSubnetsInput{Filters: []ec2types.Filter{{Name: new("vpc-id"), Values: []string{c.VPC}}}}
	for pages := ec2.NewDescribeSubnetsPaginator(c.EC2, inVPC); pages.HasMorePages(); {
		free = append(free, *sandbox.Must(pages.NextPage(ctx))(t).Subnets[0].AvailableIpAddressCount)
	}
	if slices.Sort(free); !slices.Equal(free, []int32{0, 4091, 4091}) {
		t.Errorf("want three pages of one subnet, got free addresses %v", free)
	}
	if attached := c.Attached(c.NodeRole); len(attached) != len(sandbox.NodePolicies) {
		t.Errorf("the pages hold %v", attached)
	}
}

func TestFaults(t *testing.T) {
	c := sandbox.New(t)
	product := ec2.NewFromConfig(c.Cloud.ConfigFor(c.AccessKey, c.Region))
	tag := func(ctx context.Context, key string) error {
		_, err := product.CreateTags(ctx, &ec2.CreateTagsInput{Resources: []string{c.VPC}, Tags: []ec2types.Tag{{Key: &key, Value: &key}}})
		return err
	}
	for code, fault := range map[string]sandbox.Hook{"RequestLimitExceeded": sandbox.Throttle, "InternalFailure": sandbox.ServerError, "UnauthorizedOperation": sandbox.Deny} {
		c.Cloud.Hook("ec2:Create*", sandbox.Times(1, fault))
		wantCode(t, tag(t.Context(), code), code)
	}
	c.Cloud.Hook("*", sandbox.Times(1, sandbox.LoseReply))
	if err := tag(t.Context(), "lost"); err == nil || len(c.Tags(c.VPC)) != 1 || len(c.Cloud.Writes()) != 4 {
		t.Errorf("want an error and one tag of four writes, got %v, %v, %v", err, c.Tags(c.VPC), c.Cloud.Writes())
	}

	c.Cloud.ReplayReads()
	c.Cloud.Hook("*", sandbox.StaleReads(1))
	count := func() int {
		return len(sandbox.Must(product.DescribeVpcs(t.Context(), &ec2.DescribeVpcsInput{VpcIds: []string{c.VPC}}))(t).Vpcs[0].Tags)
	}
	before, err := count(), tag(t.Context(), "late")
	if counts := []int{before, count(), count()}; err != nil || !slices.Equal(counts, []int{1, 1, 2}) {
		t.Errorf("want one stale read, got counts %v, %v", counts, err)
	}

	c.Cloud.Hook("*", sandbox.Hang)
	brief, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if tag(brief, "hung") == nil || c.Tags(c.VPC)["hung"] != "" {
		t.Error("a call that hangs took effect")
	}
}

func TestEnforcedKeysFollowTheRolesPolicies(t *testing.T) {
	c := sandbox.New(t)
	config := c.Cloud.ConfigFor(c.Cloud.EnforcedKey(c.RoleARN(c.ControllerRole)), c.Region)
	c.CreateInstanceProfile("empty", "")
	addRole := func(role string) error {
		_, err := iam.NewFromConfig(config).AddRoleToInstanceProfile(t.Context(), &iam.AddRoleToInstanceProfileInput{InstanceProfileName: new("empty"), RoleName: &role})
		return err
	}
	wantCode(t, addRole(c.ClusterRole), "AccessDenied")
	if denied := c.Cloud.Denials(); len(denied) != 1 || denied[0].Action != "iam:PassRole" {
		t.Errorf("want PassRole denied, got %v", denied)
	}
	if err := addRole(c.NodeRole); err != nil {
		t.Error(err)
	}

	c.SetControllerPolicy(`{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "ec2:CreateTags", "Resource": "*",
	  "Condition": {"StringEquals": {"aws:ResourceTag/karpenter.sh/discovery": "demo"}}}]}`)
	tag := func(id string) error {
		_, err := ec2.NewFromConfig(config).CreateTags(t.Context(), &ec2.CreateTagsInput{Resources: []string{id}, Tags: []ec2types.Tag{{Key: new("a"), Value: new("b")}}})
		return err
	}
	wantCode(t, tag(c.PublicSubnet), "UnauthorizedOperation")
	if err := tag(c.PrivateSubnets[0]); err != nil {
		t.Error(err)
	}
}
