package apply

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/nodejoin/nodejoin/internal/arn"
	"github.com/nodejoin/nodejoin/internal/cloud"
	"github.com/nodejoin/nodejoin/internal/iampolicy"
	"github.com/nodejoin/nodejoin/internal/observe"
	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

func (r *run) ownerTags() []iamtypes.Tag {
	return []iamtypes.Tag{{Key: aws.String(plan.OwnerTag), Value: &r.Cluster.Name}}
}

func (r *run) readRole(ctx context.Context, roleARN string) (snapshot.Role, error) {
	role, err := observe.Role(ctx, r.AWS.Reader.IAM, arn.Name(roleARN))
	if observe.IsAbsent(err) {
		err = fmt.Errorf("the role %s %w", arn.Name(roleARN), err)
	}
	return role, r.whileNew(err, roleARN)
}

func (r *run) createRole(w plan.CreateRole) step {
	input := &iam.CreateRoleInput{
		RoleName: aws.String(arn.Name(w.RoleARN)), Path: aws.String(arn.Path(w.RoleARN)),
		AssumeRolePolicyDocument: &w.Trust, Tags: r.ownerTags(),
	}
	if w.BoundaryARN != "" {
		input.PermissionsBoundary = &w.BoundaryARN
	}
	return func(ctx context.Context) (bool, error) {
		r.created[arn.Key(w.RoleARN)] = true
		_, err := r.AWS.Writer.IAM.CreateRole(ctx, input)
		return unlessExists(err)
	}
}

func (r *run) createSpotRole(ctx context.Context) (bool, error) {
	if _, err := observe.Role(ctx, r.AWS.Reader.IAM, snapshot.SpotRole); !observe.IsAbsent(err) {
		return false, err
	}
	_, err := r.AWS.Writer.IAM.CreateServiceLinkedRole(ctx, &iam.CreateServiceLinkedRoleInput{AWSServiceName: aws.String(snapshot.SpotService)})
	if cloud.ErrorCode(err) == "InvalidInput" {
		return false, again{err} // This call's way to say that the name is taken.
	}
	return true, err
}

func (r *run) attach(w plan.AttachRolePolicy) step {
	return func(ctx context.Context) (bool, error) {
		_, err := r.AWS.Writer.IAM.AttachRolePolicy(ctx, &iam.AttachRolePolicyInput{RoleName: aws.String(arn.Name(w.RoleARN)), PolicyArn: &w.PolicyARN})
		return true, r.whileNew(err, w.RoleARN, w.PolicyARN)
	}
}

// editTrust reads just before it writes: IAM has no conditional write to close the gap.
func (r *run) editTrust(edits []plan.EditTrust) step {
	var additions []string
	for _, edit := range edits {
		additions = append(additions, edit.Additions)
	}
	return func(ctx context.Context) (bool, error) {
		role, err := r.readRole(ctx, edits[0].RoleARN)
		if err != nil {
			return false, err
		}
		trust, err := merged(role.Trust, additions)
		if err != nil || trust == role.Trust {
			return false, err
		}
		_, err = r.AWS.Writer.IAM.UpdateAssumeRolePolicy(ctx, &iam.UpdateAssumeRolePolicyInput{RoleName: &role.Name, PolicyDocument: &trust})
		return true, err
	}
}

func merged(document string, additions []string) (_ string, err error) {
	for _, addition := range additions {
		if document, err = iampolicy.Merge(document, addition); err != nil {
			return "", err
		}
	}
	return document, nil
}
