package reconcile

import (
	"fmt"
	"maps"
	"slices"

	"github.com/nodejoin/nodejoin/internal/network"
	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

func (t tagging) reportNoMatch(c *class, kind string, terms []snapshot.Term, mended bool) {
	finding := plan.Finding{
		Code: plan.SelectorMatchesNothing, Subject: c.id, Classes: []string{c.id},
		Message:  fmt.Sprintf("%s selects a %s %s, and there is none, so it launches no node.", c.id, kind, spellTerms(terms)),
		Evidence: t.nearMisses(kind, terms),
		Fix:      fmt.Sprintf("Correct the selector, or list the %ss under spec.discovery and repair. `nodejoin init --cluster %s` proposes some.", kind, t.cluster.Name),
	}
	if mended {
		finding.Fix = fmt.Sprintf("Repair, which tags the declared %ss.", kind)
	}
	t.p.Report(finding)
}

// nearMisses looks for the selector's tags in the places where people put them by mistake.
func (t tagging) nearMisses(kind string, terms []snapshot.Term) []string {
	wanted := map[string]string{}
	for _, term := range terms {
		maps.Copy(wanted, term.Tags)
	}
	var evidence []string
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if value, has := t.cluster.Tags[key]; has {
			evidence = append(evidence, fmt.Sprintf("the EKS cluster itself has %s=%s, but Karpenter looks on the %ss", key, value, kind))
		}
		if values := t.otherValues(kind, key, wanted[key]); len(values) > 0 {
			evidence = append(evidence, fmt.Sprintf("under %s, the VPC's %ss have %s", key, kind, someNames(values)))
		}
	}
	shared := func(s snapshot.Subnet) bool { return s.VPC == t.cluster.VPC && network.Shared(t.cluster, s) }
	if subnets := t.snap.Network.Subnets.Value; kind == subnetKind && len(wanted) > 0 {
		if at := slices.IndexFunc(subnets, shared); at >= 0 {
			evidence = append(evidence, fmt.Sprintf("the subnets are shared by the account %s, whose tags are invisible here: they must be tagged in %s", subnets[at].Owner, t.account))
		}
	}
	return evidence
}

func (t tagging) otherValues(kind, key, wanted string) []string {
	values := map[string]bool{}
	note := func(vpc string, tags map[string]string) {
		if value, has := tags[key]; has && value != wanted && vpc == t.cluster.VPC {
			values[fmt.Sprintf("%q", value)] = true
		}
	}
	if kind == subnetKind {
		for _, subnet := range t.snap.Network.Subnets.Value {
			note(subnet.VPC, subnet.Tags)
		}
	} else {
		for _, group := range t.snap.Network.SecurityGroups.Value {
			note(group.VPC, group.Tags)
		}
	}
	return slices.Sorted(maps.Keys(values))
}
