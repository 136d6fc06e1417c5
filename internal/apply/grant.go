package apply

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/nodejoin/nodejoin/internal/arn"
	"github.com/nodejoin/nodejoin/internal/cloud"
	"github.com/nodejoin/nodejoin/internal/observe"
	"github.com/nodejoin/nodejoin/internal/plan"
)

// maxPolicyVersions is IAM's fixed limit for a managed policy.
const maxPolicyVersions = 5

// grant adds statements to one policy of nodejoin's own, and takes none away.
func (r *run) grant(grants []plan.GrantPermissions) step {
	var additions []string
	for _, g := range grants {
		additions = append(additions, g.Additions)
	}
	first := grants[0]
	if !first.Managed {
		return func(ctx context.Context) (bool, error) { return r.growInline(ctx, first, additions) }
	}
	policyARN := arn.IAM(arn.Partition(first.RoleARN), arn.Account(first.RoleARN), "policy/"+first.PolicyName)
	return func(ctx context.Context) (bool, error) {
		if sent, err := r.growManaged(ctx, policyARN, additions); err != nil {
			return sent, err
		}
		return r.attach(plan.AttachRolePolicy{RoleARN: first.RoleARN, PolicyARN: policyARN})(ctx)
	}
}

func (r *run) growInline(ctx context.Context, w plan.GrantPermissions, additions []string) (bool, error) {
	role := arn.Name(w.RoleARN)
	existing, err := observe.InlinePolicy(ctx, r.AWS.Reader.IAM, role, w.PolicyName)
	if err != nil && !observe.IsAbsent(err) {
		return false, err
	}
	document, err := merged(existing, additions)
	if err != nil || document == existing {
		return false, err
	}
	_, err = r.AWS.Writer.IAM.PutRolePolicy(ctx, &iam.PutRolePolicyInput{RoleName: &role, PolicyName: &w.PolicyName, PolicyDocument: &document})
	return true, r.whileNew(err, role)
}

func (r *run) growManaged(ctx context.Context, policyARN string, additions []string) (bool, error) {
	head, err := observe.ManagedPolicy(ctx, r.AWS.Reader.IAM, policyARN)
	switch {
	case observe.IsAbsent(err):
		return r.createPolicy(ctx, policyARN, additions)
	case err != nil:
		return false, err
	case head.Tags[plan.OwnerTag] != r.Cluster.Name:
		return false, fmt.Errorf("%s exists without the tag %s=%s, so it is not nodejoin's to change or attach", policyARN, plan.OwnerTag, r.Cluster.Name)
	}
	existing, err := observe.PolicyVersion(ctx, r.AWS.Reader.IAM, policyARN, head.DefaultVersion)
	if cloud.ErrorCode(err) == cloud.IAMNotFound {
		return false, again{err} // The version is newer than this read.
	} else if err != nil {
		return false, err
	}
	document, err := merged(existing, additions)
	if err != nil || document == existing {
		return false, err
	}
	if err := r.makeRoomForVersion(ctx, policyARN); err != nil {
		return false, err
	}
	_, err = r.AWS.Writer.IAM.CreatePolicyVersion(ctx, &iam.CreatePolicyVersionInput{PolicyArn: &policyARN, PolicyDocument: &document, SetAsDefault: true})
	return true, err
}

func (r *run) createPolicy(ctx context.Context, policyARN string, additions []string) (bool, error) {
	document, err := merged("", additions)
	if err != nil {
		return false, err
	}
	r.created[arn.Key(policyARN)] = true
	_, err = r.AWS.Writer.IAM.CreatePolicy(ctx, &iam.CreatePolicyInput{PolicyName: aws.String(arn.Name(policyARN)), PolicyDocument: &document, Tags: r.ownerTags()})
	if cloud.ErrorCode(err) == cloud.IAMExists {
		return false, again{err} // Its owner and content are yet to be read.
	}
	return true, err
}

// makeRoomForVersion drops the oldest version. The policy only grows, so the newest holds all of it.
func (r *run) makeRoomForVersion(ctx context.Context, policyARN string) error {
	pages := iam.NewListPolicyVersionsPaginator(r.AWS.Writer.IAM, &iam.ListPolicyVersionsInput{PolicyArn: &policyARN})
	versions, err := cloud.All(ctx, pages, func(page *iam.ListPolicyVersionsOutput) []iamtypes.PolicyVersion { return page.Versions })
	if err != nil || len(versions) < maxPolicyVersions {
		return err
	}
	versions = slices.DeleteFunc(versions, func(v iamtypes.PolicyVersion) bool { return v.IsDefaultVersion })
	oldest := slices.MinFunc(versions, func(a, b iamtypes.PolicyVersion) int {
		return aws.ToTime(a.CreateDate).Compare(aws.ToTime(b.CreateDate))
	})
	_, err = r.AWS.Writer.IAM.DeletePolicyVersion(ctx, &iam.DeletePolicyVersionInput{PolicyArn: &policyARN, VersionId: oldest.VersionId})
	if cloud.ErrorCode(err) == cloud.IAMNotFound {
		return nil
	}
	return err
}
