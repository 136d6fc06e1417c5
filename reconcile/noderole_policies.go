package reconcile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodejoin/nodejoin/internal/arn"
	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

func (n *nodeRoleCheck) reconcilePermissions() {
	rights := n.f.rightsOf(n.live.Value)
	if !rights.Found() {
		n.report(unread(plan.NodeRole, n.arn, "the policies of the role "+n.name(), rights))
		return
	}
	for _, ability := range n.abilities() {
		n.reconcileAbility(ability, rights.Value.gaps(ability))
	}
	for _, declared := range n.spec.ManagedPolicies {
		if policyARN := n.f.awsManagedPolicy(declared); !n.hasAttached(policyARN) {
			n.attach(policyARN, true)
			n.p.Report(plan.Finding{
				Code: plan.ManagedPolicyNotAttached, Subject: n.arn,
				Message: fmt.Sprintf("The declared policy %s is not attached to the role %s.", arn.Name(policyARN), n.name()),
				Fix:     "A repair attaches it.",
			})
		}
	}
}

func (n *nodeRoleCheck) reconcileAbility(ability nodeAbility, gaps abilityGaps) {
	// A warning adds nothing once a graver lack has the same policy attached.
	policyARN := n.f.awsManagedPolicy(ability.managedPolicy)
	repeats := ability.severity == plan.Warning && slices.Contains(n.attaching, policyARN)
	message := fmt.Sprintf("The role %s may not %s, so %s.", n.introduced(), ability.what, ability.effect)
	if len(gaps.ungranted) > 0 && !repeats {
		finding := plan.Finding{Code: plan.NodeRoleLacksPermissions, Severity: ability.severity, Message: message, Evidence: gaps.ungranted}
		switch {
		case ability.managedPolicy == "":
			finding.Fix, finding.Snippet = "No AWS-managed policy adds this. Give the role these statements.", ability.document()
		case !n.declared:
			finding.Fix = fmt.Sprintf("%s Or attach %s yourself.", declareToMend, ability.managedPolicy)
		default:
			finding.Fix = fmt.Sprintf("A repair attaches %s.", ability.managedPolicy)
			n.attach(policyARN, false)
		}
		n.report(finding)
	}
	if len(gaps.blocked) > 0 {
		n.report(plan.Finding{
			Code: plan.NodeRoleDenied, Severity: ability.severity, Message: message, Evidence: gaps.blocked,
			Fix: "Have the owner of that policy exempt these actions. No grant overrides a Deny or a boundary.",
		})
	}
	if len(gaps.unproven) > 0 && len(gaps.denied()) == 0 {
		n.report(plan.Finding{
			Code: plan.NodeRoleUnproven, Evidence: gaps.unproven,
			Message: fmt.Sprintf("Whether the role %s may %s depends on details of the call.", n.name(), ability.what),
			Fix:     "Nothing, if its nodes become ready. Otherwise check that statement.",
		})
	}
}

// hasAttached ignores the path, which a policy that is declared by name leaves out.
func (n *nodeRoleCheck) hasAttached(policyARN string) bool {
	return slices.ContainsFunc(n.live.Value.Policies.Value, func(p snapshot.Policy) bool {
		return arn.Account(p.ARN) == arn.Account(policyARN) && arn.Key(p.ARN) == arn.Key(policyARN)
	})
}

func (n *nodeRoleCheck) attach(policyARN string, custom bool) {
	if slices.ContainsFunc(n.attaching, func(other string) bool { return strings.EqualFold(other, policyARN) }) {
		return
	}
	n.attaching = append(n.attaching, policyARN)
	n.propose(plan.Change{
		Summary: fmt.Sprintf("Attach %s to the role %s", arn.Name(policyARN), n.name()),
		Diff:    []string{"+ " + policyARN},
		Write:   plan.AttachRolePolicy{RoleARN: n.arn, PolicyARN: policyARN, Custom: custom},
	})
}
