package reconcile

import (
	"fmt"
	"slices"

	"github.com/nodejoin/nodejoin/internal/arn"
	"github.com/nodejoin/nodejoin/internal/iampolicy"
	"github.com/nodejoin/nodejoin/internal/plan"
)

// declareToMend begins the fix for a role that is only checked.
const declareToMend = "No policy declares this role: add it to spec.nodeRoles and repair."

// nodeRoleCheck judges one role in IAM.
type nodeRoleCheck struct {
	*nodeRole
	f *facts
	p *plan.Plan
	// attaching holds the ARNs of the policies proposed so far.
	attaching []string
}

func reconcileNodeRoles(f *facts, p *plan.Plan) {
	for _, role := range f.nodeRoles {
		(&nodeRoleCheck{nodeRole: role, f: f, p: p}).judge()
	}
	checkCNIRole(f, p)
	reconcileSpotRole(f, p)
}

// standsAsNodeRole is false for a role that must not be a node role, or that will not exist.
func (f *facts) standsAsNodeRole(role *nodeRole) bool {
	return role.forbidden == "" && !f.cluster.Foreign(role.arn) && (!role.live.Absent() || role.spec.Create)
}

func (n *nodeRoleCheck) judge() {
	switch {
	case n.forbidden != "" && !n.declared:
		return // checkChain reports the class that leads to it.
	case n.forbidden != "":
		n.reportForbidden(n.forbidden)
		return
	case n.f.cluster.Foreign(n.arn):
		n.reportForbidden(fmt.Sprintf("not in the cluster's account, %s in the partition %s", n.f.account, n.f.partition))
		return
	case n.live.Unknown():
		n.report(unread(plan.NodeRole, n.arn, "the role "+n.name(), n.live))
	case n.live.Absent():
		n.reconcileMissingRole()
	default:
		n.reconcileTrust()
		n.reconcilePermissions()
	}
	n.reconcileProfile()
}

func (n *nodeRoleCheck) reportForbidden(whose string) {
	n.report(plan.Finding{
		Code:    plan.NodeRoleForbidden,
		Message: fmt.Sprintf("The role %s cannot be a node role: it is %s. Nothing is written for it.", n.name(), whose),
		Fix:     "Declare a role in the cluster's account that only nodes use. With create: true, a repair makes it.",
	})
}

func (n *nodeRoleCheck) reconcileMissingRole() {
	finding := plan.Finding{
		Code:    plan.NodeRoleMissing,
		Message: fmt.Sprintf("The role %s does not exist in the account %s.", n.introduced(), n.f.account),
		Fix:     "Correct the name, or declare the role with create: true and repair.",
	}
	if n.spec.Create {
		finding.Fix = "A repair creates it, with the policies that its nodes need."
		n.createRole()
	}
	n.report(finding)
}

func (n *nodeRoleCheck) createRole() {
	diff := []string{"role: " + n.arn, "trusts: " + ec2Principals(n.f.partition)[0]}
	if n.spec.PermissionsBoundary != "" {
		diff = append(diff, "permissionsBoundary: "+n.spec.PermissionsBoundary)
	}
	n.propose(plan.Change{
		Summary: "Create the node role " + n.name(), Diff: prefixedLines("+ ", diff...),
		Write: plan.CreateRole{RoleARN: n.arn, Trust: iampolicy.Render(ec2TrustStatement(n.f.partition)), BoundaryARN: n.spec.PermissionsBoundary},
	})
	for _, ability := range n.abilities() {
		if ability.managedPolicy != "" {
			n.attach(n.f.awsManagedPolicy(ability.managedPolicy), false)
		}
	}
	for _, declared := range n.spec.ManagedPolicies {
		n.attach(n.f.awsManagedPolicy(declared), true)
	}
}

func (n *nodeRoleCheck) report(finding plan.Finding) { n.p.Report(n.about(finding)) }

func (n *nodeRoleCheck) propose(change plan.Change) {
	change.Concern, change.Subject = plan.NodeRole, n.arn
	n.p.Propose(change)
}

func (r *nodeRole) name() string { return arn.Name(r.arn) }

// introduced names an undeclared role with the classes that lead to it, which the reader may not expect.
func (r *nodeRole) introduced() string {
	if r.declared {
		return r.name()
	}
	return fmt.Sprintf("%s (used by %s)", r.name(), someNames(classIDs(r.classes)))
}

func (r *nodeRole) about(finding plan.Finding) plan.Finding {
	finding.Subject, finding.Classes = r.arn, classIDs(r.classes)
	return finding
}

// allClasses is false for a role that no class uses.
func (r *nodeRole) allClasses(test func(*class) bool) bool {
	return len(r.classes) > 0 && len(r.classesWhere(test)) == len(r.classes)
}

func (r *nodeRole) classesWhere(test func(*class) bool) []string {
	return classIDs(slices.DeleteFunc(slices.Clone(r.classes), func(c *class) bool { return !test(c) }))
}
