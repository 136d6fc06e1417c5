package controllers

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodejoin/nodejoin/internal/karpenter"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

const claimScanPeriod = 10 * time.Second

// keepClaim leaves the mark empty, so that no claim starts a pass by coming, changing or going.
func keepClaim(o metav1.Object, t *trace) {
	u := o.(*unstructured.Unstructured)
	t.APIVersion = u.GetAPIVersion()
	if claim, err := karpenter.DecodeClaim(u); err == nil {
		t.claim = &claim
	}
}

// claims answers from the cache, or returns false, and then the engine asks the API server and
// reports what goes wrong.
func (w *watches) claims(context.Context) (read snapshot.Read[[]snapshot.NodeClaim], ok bool) {
	var all []snapshot.NodeClaim
	for _, resource := range karpenter.ClaimResources {
		f := w.follower(resource.String())
		if f == nil {
			continue
		}
		if ok = f.current(); !ok {
			return read, false
		}
		cached := f.store.List()
		all = slices.Grow(all, len(cached))
		for _, object := range cached {
			claim := asTrace(object).claim
			if claim == nil {
				return read, false
			}
			all = append(all, *claim)
		}
	}
	telling := karpenter.TellingClaims(all)
	slices.SortFunc(telling, func(a, b snapshot.NodeClaim) int { return cmp.Compare(a.Name, b.Name) })
	return snapshot.Found(telling), ok
}

// scanClaims starts a pass when a class gets its first claim in some trouble, or loses its last.
// It goes by the clock because a claim that is stuck sends no event.
func (w *watches) scanClaims(ctx context.Context) {
	var known map[trouble]bool
	for ticks := time.Tick(claimScanPeriod); ; {
		select {
		case <-ctx.Done():
			return
		case now := <-ticks:
			read, ok := w.claims(ctx)
			if found := troubles(read.Value, now); ok && !maps.Equal(found, known) {
				known = found
				w.changed(&w.calm)
			}
		}
	}
}

type trouble struct {
	class    snapshot.Ref
	launched bool
}

func troubles(claims []snapshot.NodeClaim, now time.Time) map[trouble]bool {
	found := map[trouble]bool{}
	for _, claim := range claims {
		if karpenter.Stuck(claim, now) {
			found[trouble{claim.Class, claim.Condition(snapshot.ConditionLaunched).Status == "True"}] = true
		}
	}
	return found
}

// claimReference takes Kind/name. `kubectl describe` finds an Event only by the object's UID.
func (w *watches) claimReference(ref string) (corev1.ObjectReference, bool) {
	kind, name, _ := strings.Cut(ref, "/")
	resource, _ := karpenter.ResourceOf(kind)
	f := w.follower(resource.String())
	if f == nil {
		return corev1.ObjectReference{}, false
	}
	object, exists, _ := f.store.GetByKey(name)
	t := asTrace(object)
	return corev1.ObjectReference{APIVersion: t.APIVersion, Kind: kind, Name: name, UID: t.UID}, exists
}
