package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nodejoin/nodejoin/internal/arn"
	"github.com/nodejoin/nodejoin/internal/plan"
)

// compareWithDeclared decides whether the role may be granted anything.
func (c *controllerCheck) compareWithDeclared() {
	if c.declared.Role == "" {
		return
	}
	if want := c.declared.ServiceAccount; want != "" && want != c.who.serviceAccount {
		c.out.Report(plan.Finding{
			Code: plan.ControllerServiceAccountMismatch, Subject: want,
			Message: fmt.Sprintf("The policy declares the service account %s, but Karpenter runs under %s.", want, c.who.serviceAccount),
			Fix:     "Correct spec.controller.serviceAccount, or leave it out.",
		})
	}
	declared, used := c.roleARN(c.declared.Role), c.who.role()
	isNodeRole := slices.ContainsFunc(c.nodeRoles, func(r *nodeRole) bool { return arn.SameRole(r.arn, declared) })
	switch {
	case !arn.SameRole(declared, used):
		c.out.Report(plan.Finding{
			Code: plan.ControllerRoleMismatch, Subject: declared,
			Message:  fmt.Sprintf("The policy declares the controller role %s, but Karpenter gets %s. Neither is granted anything.", arn.Name(declared), used),
			Evidence: []string{fmt.Sprintf("%s → %s → %s", c.who.serviceAccount, cmp.Or(c.who.source, "its host"), strings.Join(c.who.roles, " → "))},
			Fix:      "Set spec.controller.role to the role in use, or give Karpenter the declared one and restart it.",
		})
	case isNodeRole || arn.SameRole(declared, c.cluster.RoleARN):
		c.out.Report(plan.Finding{
			Code: plan.ForbiddenControllerRole, Subject: declared,
			Message: fmt.Sprintf("The controller role %s is also the role of nodes or of the cluster, so it is granted nothing.", arn.Name(declared)),
			Fix:     "Give Karpenter a role that nothing else uses, and declare that.",
		})
	default:
		c.grantable = c.who.doubt == ""
	}
}
