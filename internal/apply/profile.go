package apply

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/nodejoin/nodejoin/internal/arn"
	"github.com/nodejoin/nodejoin/internal/cloud"
	"github.com/nodejoin/nodejoin/internal/observe"
	"github.com/nodejoin/nodejoin/internal/plan"
)

func (r *run) createProfile(w plan.CreateInstanceProfile) step {
	return func(ctx context.Context) (bool, error) {
		r.created[arn.Key(w.Name)] = true
		_, err := r.AWS.Writer.IAM.CreateInstanceProfile(ctx, &iam.CreateInstanceProfileInput{InstanceProfileName: &w.Name, Tags: r.ownerTags()})
		return unlessExists(err)
	}
}

func (r *run) addRoleToProfile(w plan.AddRoleToInstanceProfile) step {
	return func(ctx context.Context) (bool, error) {
		profile, err := observe.InstanceProfile(ctx, r.AWS.Reader.IAM, w.Name)
		switch {
		case observe.IsAbsent(err):
			return false, r.whileNew(fmt.Errorf("the instance profile %s %w", w.Name, err), w.Name)
		case err != nil:
			return false, err
		case arn.SameRole(profile.RoleARN, w.RoleARN):
			return false, nil
		case profile.RoleARN != "":
			return false, fmt.Errorf("the instance profile now holds %s: it %w", profile.RoleARN, errOvertaken)
		}
		_, err = r.AWS.Writer.IAM.AddRoleToInstanceProfile(ctx, &iam.AddRoleToInstanceProfileInput{InstanceProfileName: &w.Name, RoleName: aws.String(arn.Name(w.RoleARN))})
		if code := cloud.ErrorCode(err); code == "LimitExceeded" || code == cloud.IAMExists {
			return false, again{err} // It holds a role after all, and the next read says which.
		}
		return true, r.whileNew(err, w.Name, w.RoleARN)
	}
}
