package manifest

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/nodejoin/nodejoin/internal/karpenter"
)

// assign gives each class and pool to the cluster whose policy is nearest to it: in the same file,
// or else in the deepest folder that they share. Every cluster of a fleet has a class named
// "default", and judging one cluster by another's would raise false alarms.
func (c *collection) assign() (Set, error) {
	type slot struct {
		target target
		id     string
	}
	var set Set
	standIns := map[target]karpenter.Objects{}
	taken := map[slot]string{}
	for _, s := range c.standIns {
		id := s.object.GetKind() + "/" + s.object.GetName()
		owner, alone := c.nearest(s.file)
		if !alone {
			set.Notes = append(set.Notes, fmt.Sprintf("%s: %s is left out, because it is equally near the policies of several clusters", s.file.name, id))
			continue
		}
		if earlier, twice := taken[slot{owner, id}]; twice {
			return Set{}, fmt.Errorf("%s: %s is also in %s; if one patches the other, pipe the built manifests to -f -", s.file.name, id, earlier)
		}
		taken[slot{owner, id}] = s.file.name
		objects := standIns[owner]
		if _, err := objects.Add(s.object); err != nil {
			return Set{}, fmt.Errorf("%s: %w", s.file.name, err)
		}
		standIns[owner] = objects
	}
	set.StandIns = standIns[target{}]
	for _, p := range c.policies {
		set.Policies = append(set.Policies, Policy{NodeJoinPolicy: p.object, File: p.file.name, StandIns: standIns[targetOf(p.object)]})
	}
	return set, nil
}

// nearest is the zero target when there is no policy.
func (c *collection) nearest(f file) (owner target, alone bool) {
	best := -1
	alone = true
	for _, p := range c.policies {
		switch depth := sharedDepth(f.path, p.file.path); {
		case depth > best:
			best, owner, alone = depth, targetOf(p.object), true
		case depth == best && targetOf(p.object) != owner:
			alone = false
		}
	}
	return owner, alone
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
