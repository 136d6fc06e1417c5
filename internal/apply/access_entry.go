package apply

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/nodejoin/nodejoin/internal/cloud"
	"github.com/nodejoin/nodejoin/internal/observe"
	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

func (r *run) createEntry(w plan.CreateAccessEntry) step {
	return func(ctx context.Context) (bool, error) {
		role, err := r.readRole(ctx, w.RoleARN)
		if err != nil {
			return false, err
		}
		return unlessExists(r.sendEntry(ctx, role, w.Type))
	}
}

func (r *run) sendEntry(ctx context.Context, role snapshot.Role, entryType string) error {
	_, err := r.AWS.Writer.EKS.CreateAccessEntry(ctx, &eks.CreateAccessEntryInput{
		ClusterName: &r.Cluster.Name, PrincipalArn: &role.ARN, Type: &entryType,
		Tags: map[string]string{plan.OwnerTag: r.Cluster.Name, plan.RoleIDTag: role.ID},
	})
	// IAM has just shown the role, and EKS learns of a new one later.
	if cloud.ErrorCode(err) == "InvalidParameterException" && strings.Contains(err.Error(), "invalid principal") {
		return again{err}
	}
	return r.whileNew(err, role.ARN)
}

// recreatePatience is the least time that a deleted entry's successor is tried for, whatever else says to stop.
const recreatePatience = 15 * time.Second

// replaceEntry deletes and creates, since an entry's type and role cannot be changed.
func (r *run) replaceEntry(w plan.ReplaceAccessEntry) step {
	var deleteSent, deleted bool
	replace := func(ctx context.Context) (bool, error) {
		role, err := r.readRole(ctx, w.RoleARN)
		if err != nil {
			return false, err
		}
		// After a delete with no answer, a create is the safe way to learn whether it worked.
		if deleteSent {
			if err := r.sendEntry(ctx, role, w.Type); cloud.ErrorCode(err) != cloud.EKSExists {
				return true, err
			}
		}
		entry, err := observe.AccessEntry(ctx, r.AWS.Reader.EKS, r.Cluster.Name, w.OldPrincipalARN)
		switch isOld := entry.Type == w.OldType && entry.CreatedAt.Equal(w.OldCreatedAt); {
		case observe.IsAbsent(err):
		case err != nil:
			return false, err
		case !isOld && entry.Type == w.Type:
			return false, nil
		case !isOld:
			return false, fmt.Errorf("the access entry %w", errOvertaken)
		case !deleted:
			if err := r.holdsNothing(ctx, entry); err != nil {
				return false, err
			}
			deleteSent = true
			_, err := r.AWS.Writer.EKS.DeleteAccessEntry(ctx, &eks.DeleteAccessEntryInput{ClusterName: &r.Cluster.Name, PrincipalArn: &w.OldPrincipalARN})
			if err != nil && cloud.ErrorCode(err) != cloud.EKSNotFound {
				return true, err
			}
			deleted = true
		}
		if err = r.sendEntry(ctx, role, w.Type); cloud.ErrorCode(err) == cloud.EKSExists {
			return true, again{err}
		}
		return true, err
	}
	// Neither a request to stop nor the run's deadline may fall between the two calls.
	return func(ctx context.Context) (bool, error) {
		ctx = context.WithoutCancel(ctx)
		sent, err := replace(ctx)
		if !deleteSent || !mayPass(err) {
			return sent, err
		}
		_, err = persist(ctx, time.Now().Add(max(recreatePatience, time.Until(r.giveUp))), replace)
		return true, err
	}
}

// holdsNothing refuses an entry that gives more than a node's rights, which a delete would lose.
func (r *run) holdsNothing(ctx context.Context, entry snapshot.AccessEntry) error {
	var policies []string
	if !entry.IsNodeType() {
		var err error
		if policies, err = observe.AccessPolicies(ctx, r.AWS.Reader.EKS, r.Cluster.Name, entry.PrincipalARN); err != nil {
			return err
		}
	}
	if len(policies) > 0 || len(entry.OwnGroups()) > 0 {
		return fmt.Errorf("the access entry has access policies or groups of its own: it %w", errOvertaken)
	}
	return nil
}
