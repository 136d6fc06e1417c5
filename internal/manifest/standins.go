package manifest

import (
	"fmt"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodejoin/nodejoin/internal/karpenter"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// assign gives each class and pool to the cluster whose policy is nearest to it: in the same file,
// or else in the deepest folder that they share. Every cluster of a fleet has a class named
// "default", and judging one cluster by another's would raise false alarms.
func (c *collection) assign() (Set, error) {
	var set Set
	standIns := map[target]karpenter.Objects{}
	placed, err := c.place(&set.Notes)
	if err != nil {
		return Set{}, err
	}
	for _, s := range placed {
		objects := standIns[s.owner]
		if err := addWhole(&objects, s.object); err != nil {
			return Set{}, fmt.Errorf("%s: %w", s.file.name, err)
		}
		standIns[s.owner] = objects
	}
	set.StandIns = standIns[target{}]
	for _, p := range c.policies {
		set.Policies = append(set.Policies, Policy{NodeJoinPolicy: p.object, File: p.file.name, StandIns: standIns[targetOf(p.object)]})
	}
	return set, nil
}

// placement is a class or a pool with its cluster, and how near it is to that cluster's policy.
type placement struct {
	filed[*unstructured.Unstructured]
	owner target
	depth int
}

// place leaves out, with a note, what has no one owner or has a namesake nearer to the policy.
func (c *collection) place(notes *[]string) (placed []placement, _ error) {
	type slot struct {
		owner target
		id    string
	}
	taken := map[slot]int{}
	for _, s := range c.standIns {
		id := s.object.GetKind() + "/" + s.object.GetName()
		leaveOut := func(f file, why string) {
			*notes = append(*notes, fmt.Sprintf("%s: %s is left out, because %s", f.name, id, why))
		}
		next, alone := c.nearest(s)
		at, twice := taken[slot{next.owner, id}]
		switch {
		case !alone:
			leaveOut(s.file, "it is equally near the policies of several clusters")
		case !twice:
			taken[slot{next.owner, id}], placed = len(placed), append(placed, next)
		case next.depth == placed[at].depth:
			return nil, fmt.Errorf("%s: %s is also in %s; if one patches the other, pipe the built manifests to -f -", s.file.name, id, placed[at].file.name)
		default:
			if next.depth > placed[at].depth {
				next, placed[at] = placed[at], next
			}
			leaveOut(next.file, "the one in "+placed[at].file.name+" is nearer to the policy")
		}
	}
	return placed, nil
}

// nearest gives the zero owner when there is no policy.
func (c *collection) nearest(s filed[*unstructured.Unstructured]) (best placement, alone bool) {
	best, alone = placement{filed: s, depth: -1}, true
	for _, p := range c.policies {
		switch depth := sharedDepth(s.file.path, p.file.path); {
		case depth > best.depth:
			best.depth, best.owner, alone = depth, targetOf(p.object), true
		case depth == best.depth && targetOf(p.object) != best.owner:
			alone = false
		}
	}
	return best, alone
}

// addWhole refuses a class without the selectors that Karpenter requires, as nothing of its network could be checked.
func addWhole(objects *karpenter.Objects, object *unstructured.Unstructured) error {
	if _, err := objects.Add(object); err != nil || object.GetKind() != snapshot.KindEC2NodeClass {
		return err
	}
	const hint = "check its spelling, or if this is a patch, pipe the built manifests to -f -"
	switch class := objects.Classes[len(objects.Classes)-1]; {
	case len(class.SubnetTerms) == 0:
		return fmt.Errorf("%s has no spec.subnetSelectorTerms; %s", class.Ref, hint)
	case len(class.SecurityGroupTerms) == 0:
		return fmt.Errorf("%s has no spec.securityGroupSelectorTerms; %s", class.Ref, hint)
	}
	return nil
}

// sharedDepth counts the leading elements that two paths share, the file's name included.
func sharedDepth(a, b string) int {
	depth := 0
	for a != "" && b != "" {
		var first, second string
		first, a, _ = strings.Cut(a, string(filepath.Separator))
		second, b, _ = strings.Cut(b, string(filepath.Separator))
		if first != second {
			break
		}
		depth++
	}
	return depth
}
