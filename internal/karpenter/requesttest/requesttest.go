// Package requesttest compares the table of Karpenter's requests with those that a real Karpenter made.
package requesttest

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/nodejoin/nodejoin/internal/iampolicy"
	"github.com/nodejoin/nodejoin/internal/karpenter"
)

// Table is every request that is predicted for one install.
type Table []karpenter.Request

// New predicts the requests of an install whose classes use one node role.
func New(site karpenter.Site, nodeRoleARN string, launchers ...karpenter.Launcher) Table {
	table := slices.Concat(site.Requests(), site.UseSubnet(karpenter.Selected{}), site.UseGroup(karpenter.Selected{}))
	for _, launcher := range launchers {
		table = append(table, site.RequestsFor(launcher)...)
	}
	return append(table, site.PassRole(nodeRoleARN))
}

// Covers returns nil if a row has this action and resource, and predicts these tags: no more, and no fewer.
func (t Table) Covers(action, resource string, context map[string][]string) error {
	var misses []string
	for _, r := range t {
		if r.Action != action || !standsFor(r.Resource, resource) && !standsFor(r.AlsoSeenAs, resource) {
			continue
		}
		miss := difference(r.Context, context)
		if miss == "" {
			return nil
		}
		misses = append(misses, miss)
	}
	if len(misses) == 0 {
		return fmt.Errorf("the table has no %s on %s", action, resource)
	}
	return fmt.Errorf("the table has %s on %s, but %s", action, resource, strings.Join(slices.Compact(misses), "; or "))
}

// compared are the keys that depend on what Karpenter sends. The rest depend on AWS.
var compared = regexp.MustCompile(`^(aws:RequestTag/|aws:ResourceTag/|aws:TagKeys$|ec2:CreateAction$|iam:PassedToService$)`)

func difference(predicted iampolicy.Context, seen map[string][]string) string {
	names := slices.Collect(maps.Keys(seen))
	for _, key := range predicted {
		if len(key.Values) > 0 {
			names = append(names, key.Name)
		}
	}
	slices.Sort(names)
	for _, name := range names {
		want, known := predicted.Lookup(name)
		got := slices.Sorted(slices.Values(seen[name]))
		if known && compared.MatchString(name) && !slices.EqualFunc(want, got, standsFor) {
			return iampolicy.Readable(fmt.Sprintf("%s is %s there and %q here", name, want, got))
		}
	}
	return ""
}

var marks = strings.NewReplacer(iampolicy.AnyID, "[0-9a-f]+", iampolicy.AnyName, "[^:]+")

func standsFor(predicted, seen string) bool {
	return regexp.MustCompile("^" + marks.Replace(regexp.QuoteMeta(predicted)) + "$").MatchString(seen)
}
