package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nodejoin/nodejoin/internal/karpenter"
	"github.com/nodejoin/nodejoin/internal/network"
	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// The kinds of resource that are discovered, as findings name them.
const (
	subnetKind = "subnet"
	groupKind  = "security group"
)

func (t tagging) declaredSubnets() []snapshot.Subnet {
	return resolveDeclared(t, subnetKind, t.declared.Subnets, t.snap.Network.Subnets, karpenter.SelectSubnets,
		func(s snapshot.Subnet) string { return s.VPC })
}

func (t tagging) declaredGroups() []snapshot.SecurityGroup {
	return resolveDeclared(t, groupKind, t.declared.Groups, t.snap.Network.SecurityGroups, karpenter.SelectSecurityGroups,
		func(g snapshot.SecurityGroup) string { return g.VPC })
}

// resolveDeclared keeps to the cluster's VPC, and reports each term that matches nothing there.
func resolveDeclared[T any](
	t tagging, kind string, terms []snapshot.Term, all snapshot.Read[[]T],
	selects func(karpenter.Version, []snapshot.Term, []T) []T, vpcOf func(T) string,
) []T {
	if !all.Found() {
		return nil
	}
	inVPC := slices.DeleteFunc(slices.Clone(all.Value), func(item T) bool { return vpcOf(item) != t.cluster.VPC })
	for _, term := range terms {
		one := []snapshot.Term{term}
		if len(selects(karpenter.Newest, one, inVPC)) > 0 {
			continue
		}
		finding := plan.Finding{
			Code: plan.DeclaredTermMatchesNothing, Subject: cmp.Or(term.ID, term.Name, network.SpellTags(term.Tags)),
			Message: fmt.Sprintf("The policy declares a %s %s, and the cluster's VPC, %s, has none.", kind, spellTerms(one), t.cluster.VPC),
			Fix:     "Correct or remove that term under spec.discovery.",
		}
		if elsewhere := selects(karpenter.Newest, one, all.Value); len(elsewhere) > 0 {
			finding.Evidence = []string{"it matches in " + vpcOf(elsewhere[0])}
		}
		t.p.Report(finding)
	}
	return selects(karpenter.Newest, terms, inVPC)
}

func spellTerms(terms []snapshot.Term) string {
	var spelt []string
	for _, term := range terms {
		switch {
		case term.ID != "":
			spelt = append(spelt, "with the id "+term.ID)
		case term.Name != "":
			spelt = append(spelt, "named "+term.Name)
		default:
			spelt = append(spelt, "tagged "+network.SpellTags(term.Tags))
		}
	}
	if len(spelt) > 4 {
		return someNames(spelt)
	}
	return strings.Join(spelt, " or ")
}

// switching finds, for each resource whose tags would change, the classes that select it only in one
// of the two states. The lists hold the same resources in the same order.
func switching[T any](
	f *facts, classes []*class, termsOf func(*class) []snapshot.Term, without, with []T,
	selects func(karpenter.Version, []snapshot.Term, []T) []T, idOf func(*T) string,
) map[string][]*class {
	switchers := map[string][]*class{}
	before, after := selecting(selects, f.version, without), selecting(selects, f.version, with)
	for _, c := range classes {
		anyway, selected := before(termsOf(c)), after(termsOf(c))
		for i := range selected {
			// More tags only add matches, so one list is a subsequence of the other.
			if id := idOf(&selected[i]); len(anyway) > 0 && idOf(&anyway[0]) == id {
				anyway = anyway[1:]
			} else {
				switchers[id] = append(switchers[id], c)
			}
		}
	}
	return switchers
}

func (f *facts) switchingSubnets(classes []*class, without, with []snapshot.Subnet) map[string][]*class {
	return switching(f, classes, func(c *class) []snapshot.Term { return c.SubnetTerms }, without, with,
		karpenter.SelectSubnets, func(s *snapshot.Subnet) string { return s.ID })
}

func (f *facts) switchingGroups(classes []*class, without, with []snapshot.SecurityGroup) map[string][]*class {
	return switching(f, classes, func(c *class) []snapshot.Term { return c.SecurityGroupTerms }, without, with,
		karpenter.SelectSecurityGroups, func(g *snapshot.SecurityGroup) string { return g.ID })
}
