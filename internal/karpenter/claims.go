package karpenter

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodejoin/nodejoin/internal/snapshot"
)

const (
	// registrationPatience is well over the minute or two that a Linux node takes. Karpenter gives up at fifteen.
	registrationPatience = 5 * time.Minute
	// launchPatience outlasts the refusals that heal themselves, as of a profile that EC2 does not see yet.
	launchPatience = time.Minute
)

// Stuck reports whether a claim's launch keeps being refused, or its instance is overdue as a node.
func Stuck(claim snapshot.NodeClaim, now time.Time) bool {
	at, can := StuckAt(claim)
	return can && !now.Before(at)
}

// StuckAt is when a claim counts as stuck if it stays as it is. It is false for one that never would.
func StuckAt(claim snapshot.NodeClaim) (time.Time, bool) {
	launched := claim.Condition(snapshot.ConditionLaunched)
	switch {
	case claim.Deleting || claim.Registered() || !ownClassKind(claim.Class.Kind):
		return time.Time{}, false
	case launched.Status == "True":
		// While a hook is pending the node is there.
		return WaitingSince(claim).Add(registrationPatience), claim.Condition(snapshot.ConditionRegistered).Reason != "RegistrationHookPending"
	}
	return WaitingSince(claim).Add(launchPatience), launched.Reason != "" && launched.Reason != "AwaitingReconciliation"
}

// ownClassKind is false for the classes of EKS Auto Mode, whose claims share Karpenter's CRD.
func ownClassKind(kind string) bool { return kind == snapshot.KindEC2NodeClass || IsAlpha(kind) }

// WaitingSince is when the claim's instance was launched, or its launch was first refused.
func WaitingSince(claim snapshot.NodeClaim) time.Time {
	if since := claim.Condition(snapshot.ConditionLaunched).Since; !since.IsZero() {
		return since
	}
	return claim.CreatedAt
}

// TellingClaims keeps the claims that have not registered and, as proof of when a class last
// worked, the newest of each class that has.
func TellingClaims(claims []snapshot.NodeClaim) []snapshot.NodeClaim {
	newest := map[snapshot.Ref]int{}
	for i := range claims {
		if !claims[i].Registered() {
			continue
		}
		if best, ok := newest[claims[i].Class]; !ok || newerClaim(&claims[i], &claims[best]) {
			newest[claims[i].Class] = i
		}
	}
	var telling []snapshot.NodeClaim
	for i, claim := range claims {
		if claim.Registered() && newest[claim.Class] == i || !claim.Registered() && !claim.Deleting {
			telling = append(telling, claim)
		}
	}
	slices.SortFunc(telling, func(a, b snapshot.NodeClaim) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	return telling
}

func newerClaim(a, b *snapshot.NodeClaim) bool {
	return a.CreatedAt.After(b.CreatedAt) || a.CreatedAt.Equal(b.CreatedAt) && a.Name > b.Name
}
