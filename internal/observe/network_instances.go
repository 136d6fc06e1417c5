package observe

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/nodejoin/nodejoin/internal/karpenter"
	"github.com/nodejoin/nodejoin/internal/network"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// The tags by which Karpenter's instances name their pool.
const (
	poolTag        = "karpenter.sh/nodepool"
	provisionerTag = "karpenter.sh/provisioner-name"
)

type instance struct {
	id, pool string
	groups   []string
}

func (p *pass) mayTagGroups(cluster snapshot.Cluster, groups []snapshot.SecurityGroup) bool {
	declared := network.DeclaredBy(p.Policy.Spec)
	return slices.ContainsFunc(karpenter.SelectSecurityGroups(karpenter.Newest, declared.Groups, groups), func(g snapshot.SecurityGroup) bool {
		return g.VPC == cluster.VPC && len(declared.Lacking(g.Tags)) > 0
	})
}

// readRunningGroups asks EC2, because a class's status forgets its groups as soon as their tags are lost.
func (p *pass) readRunningGroups(ctx context.Context, cluster snapshot.Cluster) snapshot.Read[[]snapshot.RunningGroups] {
	instances := p.readInstances(ctx, cluster)
	if !instances.Found() {
		return snapshot.Failed[[]snapshot.RunningGroups](instances.Why())
	}
	unregistered := map[string]bool{}
	for _, claim := range p.kubernetes().Claims.Value {
		unregistered[claim.Instance] = !claim.Registered()
	}
	alike := map[string]snapshot.RunningGroups{}
	for _, i := range instances.Value {
		if key := i.pool + " " + strings.Join(i.groups, " "); !unregistered[i.id] {
			alike[key] = snapshot.RunningGroups{Pool: i.pool, Groups: i.groups, Instances: alike[key].Instances + 1}
		}
	}
	return snapshot.Found(convert(slices.Sorted(maps.Keys(alike)), func(key string) snapshot.RunningGroups { return alike[key] }))
}

func (p *pass) readInstances(ctx context.Context, cluster snapshot.Cluster) snapshot.Read[[]instance] {
	pages := ec2.NewDescribeInstancesPaginator(p.AWS.EC2, &ec2.DescribeInstancesInput{
		MaxResults: aws.Int32(ec2PageSize),
		Filters: append(inVPC(cluster.VPC),
			ec2types.Filter{Name: aws.String("tag-key"), Values: []string{network.ClusterTagKey(cluster.Name)}},
			ec2types.Filter{Name: aws.String("instance-state-name"), Values: []string{"pending", "running"}}),
	})
	return readList(ctx, p, "instances "+cluster.Name, pages, func(page *ec2.DescribeInstancesOutput) (karpenters []instance) {
		for _, reservation := range page.Reservations {
			karpenters = append(karpenters, convert(reservation.Instances, toInstance)...)
		}
		return slices.DeleteFunc(karpenters, func(i instance) bool { return i.pool == "" })
	}, func(i instance) string { return i.id })
}

func toInstance(i ec2types.Instance) instance {
	tags := ec2Tags(i.Tags)
	groups := convert(i.SecurityGroups, func(g ec2types.GroupIdentifier) string { return aws.ToString(g.GroupId) })
	slices.Sort(groups)
	return instance{id: aws.ToString(i.InstanceId), pool: cmp.Or(tags[poolTag], tags[provisionerTag]), groups: slices.Compact(groups)}
}
