package reconcile

import (
	"time"

	"github.com/nodejoin/nodejoin/internal/arn"
	"github.com/nodejoin/nodejoin/internal/karpenter"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// classChange is the last thing known to have happened that could have mended a class. Attaching
// a policy, or editing a route, leaves no date.
type classChange struct {
	hash string
	at   time.Time
	what string
}

func lastChange(f *facts, c *class) classChange {
	change := classChange{hash: c.Hash}
	consider := func(at time.Time, what string) {
		if at.After(change.at) {
			change.at, change.what = at, what
		}
	}
	consider(c.RepairedAt, "nodejoin has made a repair")
	consider(f.role(c.roleARN).Value.CreatedAt, "its role was created")
	if entry := f.snap.AccessEntries[arn.Key(c.roleARN)]; entry.Found() {
		consider(entry.Value.CreatedAt, "its role got an access entry")
	} else if f.cluster.AuthMode.HasAwsAuth() {
		consider(f.snap.Kubernetes.AwsAuth.Value.WrittenAt, "aws-auth was changed")
	}
	for _, claim := range c.claims {
		if claim.Registered() {
			consider(karpenter.WaitingSince(claim), "a newer node of the class has joined")
		}
	}
	return change
}

// follows reports whether the change came after the claim's launch.
func (c classChange) follows(claim *snapshot.NodeClaim) bool {
	return c.editedAfter(claim) || karpenter.WaitingSince(*claim).Before(c.at)
}

func (c classChange) editedAfter(claim *snapshot.NodeClaim) bool {
	return c.hash != "" && claim.ClassHash != "" && claim.ClassHash != c.hash
}

func (c classChange) since(claim *snapshot.NodeClaim) string {
	if c.editedAfter(claim) {
		return "the class was edited"
	}
	return c.what
}
