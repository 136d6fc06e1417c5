package observe

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/nodejoin/nodejoin/internal/arn"
	"github.com/nodejoin/nodejoin/internal/cloud"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

func (p *pass) followAccessEntry(ctx context.Context, cluster snapshot.Cluster, ref string) {
	if !cluster.AuthMode.HasEntries() || cluster.Foreign(ref) {
		return
	}
	p.once("entry "+arn.Key(ref), func() {
		record(p, &p.snap.AccessEntries, arn.Key(ref), p.readEntryOfRole(ctx, cluster, ref))
	})
}

// readEntryOfRole waits for the role, because an entry is found by the ARN with its path.
func (p *pass) readEntryOfRole(ctx context.Context, cluster snapshot.Cluster, ref string) snapshot.Read[snapshot.AccessEntry] {
	principal := ref
	switch role := p.readRoleWithoutPolicies(ctx, arn.Name(ref)); {
	case role.Unknown():
		return snapshot.Failed[snapshot.AccessEntry](role.Why())
	case role.Found():
		principal = role.Value.ARN
	case !arn.Is(ref):
		principal = arn.IAM(arn.Partition(cluster.ARN), arn.Account(cluster.ARN), "role/"+ref)
	}
	key := "entry " + cluster.Name + " " + principal
	entry := read(ctx, p, decidesAccess, key, func() (snapshot.AccessEntry, error) {
		return AccessEntry(ctx, p.AWS.EKS, cluster.Name, principal)
	})
	if entry.Found() && entry.Value.IsNodeType() {
		entry.Value.AccessPolicies = snapshot.Found[[]string](nil)
	} else if entry.Found() {
		entry.Value.AccessPolicies = read(ctx, p, decidesAccess, "policies of "+key, func() ([]string, error) {
			return AccessPolicies(ctx, p.AWS.EKS, cluster.Name, principal)
		})
	}
	return entry
}

// AccessEntry describes one entry, without its access policies. See IsAbsent.
func AccessEntry(ctx context.Context, client cloud.EKSReader, cluster, principal string) (snapshot.AccessEntry, error) {
	out, err := client.DescribeAccessEntry(ctx, &eks.DescribeAccessEntryInput{ClusterName: &cluster, PrincipalArn: &principal})
	if err != nil {
		return snapshot.AccessEntry{}, absentOn(err, cloud.EKSNotFound)
	}
	entry := orZero(out.AccessEntry)
	return snapshot.AccessEntry{
		PrincipalARN: aws.ToString(entry.PrincipalArn), Type: aws.ToString(entry.Type), Username: aws.ToString(entry.Username),
		Groups: entry.KubernetesGroups, CreatedAt: aws.ToTime(entry.CreatedAt), Tags: entry.Tags,
	}, nil
}

// AccessPolicies lists the ARNs of an entry's access policies.
func AccessPolicies(ctx context.Context, client cloud.EKSReader, cluster, principal string) ([]string, error) {
	pages := eks.NewListAssociatedAccessPoliciesPaginator(client, &eks.ListAssociatedAccessPoliciesInput{ClusterName: &cluster, PrincipalArn: &principal})
	return cloud.All(ctx, pages, func(page *eks.ListAssociatedAccessPoliciesOutput) []string {
		return convert(page.AssociatedAccessPolicies, func(policy ekstypes.AssociatedAccessPolicy) string { return aws.ToString(policy.PolicyArn) })
	})
}
