//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nodejoin/nodejoin/internal/iampolicy"
	"github.com/nodejoin/nodejoin/internal/karpenter"
	"github.com/nodejoin/nodejoin/internal/snapshot"
	"github.com/nodejoin/nodejoin/test/sandbox"
)

// table holds the requests that nodejoin expects of Karpenter, for each state that the class and pool were in.
type table struct {
	requests []karpenter.Request
	// otherRoles are passed to instances besides the node role.
	otherRoles []string
}

// add must be called after each change to the class or the pool.
func (tb *table) add(s *site) {
	s.t.Helper()
	var objects karpenter.Objects
	sandbox.Must(objects.Add(s.Kube.Get(s.NodeClass("default"))))(s.t)
	sandbox.Must(objects.Add(s.Kube.Get(s.NodePool("default"))))(s.t)
	settings := s.controller.settings()
	where := karpenter.Site{
		Version:   sandbox.Must(karpenter.ParseVersion(karpenterVersion))(s.t),
		Partition: s.Partition, Region: s.Region, Account: s.Account, Cluster: s.Name,
		Settings: snapshot.Install{ClusterEndpoint: settings["CLUSTER_ENDPOINT"], InterruptionQueue: settings["INTERRUPTION_QUEUE"]},
	}
	launcher := karpenter.Launcher{Class: objects.Classes[0], Pool: "default", Spot: objects.Pools[0].Spot}
	tb.requests = slices.Concat(tb.requests, where.Requests(), where.RequestsFor(launcher),
		where.UseSubnet(karpenter.Selected{}), where.UseGroup(karpenter.Selected{}))
	for _, role := range append(tb.otherRoles, s.NodeRole) {
		tb.requests = append(tb.requests, where.PassRole(s.RoleARN(role)))
	}
}

func (tb *table) wantCovered(t *testing.T, checks []sandbox.Check) {
	t.Helper()
	uncovered := map[string]bool{}
	for _, check := range checks {
		if !tb.covers(check) {
			uncovered[fmt.Sprintf("%s on %s with %v", check.Action, check.Resource, check.Context)] = true
		}
	}
	for _, request := range slices.Sorted(maps.Keys(uncovered)) {
		t.Errorf("the request table lacks %s", request)
	}
	t.Logf("Karpenter put %d questions to IAM", len(checks))
}

func (tb *table) covers(check sandbox.Check) bool {
	return slices.ContainsFunc(tb.requests, func(row karpenter.Request) bool {
		return row.Action == check.Action && (fits(row.Resource, check.Resource) || fits(row.AlsoSeenAs, check.Resource)) && agrees(row.Context, check.Context)
	})
}

// sentKeys are the condition keys that come from what Karpenter sends, or once sent.
var sentKeys = regexp.MustCompile(`^(aws:RequestTag/|(aws|ec2):ResourceTag/|aws:TagKeys|ec2:CreateAction|iam:PassedToService)`)

// agrees tells whether all that a row claims to know of a request's keys is so.
func agrees(claimed iampolicy.Context, seen map[string][]string) bool {
	names := slices.Collect(maps.Keys(seen))
	for _, key := range claimed {
		if len(key.Values) > 0 && sentKeys.MatchString(key.Name) {
			names = append(names, key.Name)
		}
	}
	return !slices.ContainsFunc(names, func(name string) bool {
		values, known := claimed.Lookup(name)
		return known && !slices.EqualFunc(values, seen[name], fits)
	})
}

var wildcards = strings.NewReplacer(iampolicy.AnyID, "[0-9a-f]+", iampolicy.AnyName, "[^:]+")

func fits(pattern, text string) bool {
	return regexp.MustCompile("^" + wildcards.Replace(regexp.QuoteMeta(pattern)) + "$").MatchString(text)
}
