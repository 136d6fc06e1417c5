package reconcile

import (
	"fmt"
	"maps"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/internal/arn"
	"github.com/nodejoin/nodejoin/internal/iampolicy"
	"github.com/nodejoin/nodejoin/internal/karpenter"
	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

func (c *controllerCheck) callerKeys(role snapshot.Role) iampolicy.Context {
	tags := map[string]string{}
	maps.Copy(tags, role.Tags)
	if c.who.source == viaPodIdentity {
		maps.Copy(tags, c.podIdentityTags(c.who.podCredentials))
	}
	return karpenter.CallerKeys(role.ARN, tags)
}

func (c *controllerCheck) checkAdmission(role snapshot.Role, a admission) {
	action, result, err := a.judge(role)
	if err != nil {
		c.reportUnparsed(role, err)
		return
	}
	finding, refused := c.distrust(role, fmt.Sprintf("%s through %s", c.who.serviceAccount, a.source), action, result)
	if !refused {
		return
	}
	if result.Decision == iampolicy.ImplicitlyDenied {
		finding.Fix, finding.Snippet = "Add this statement to the role's trust policy.", a.statement.Indent()
		if c.grantable && arn.SameRole(role.ARN, c.who.role()) {
			if c.allows(v1alpha1.EditTrust) {
				c.proposeControllerTrust(role, a)
				finding.Fix = "A repair appends this statement to the role's trust policy."
			} else {
				finding.Fix = "Add this statement to the role's trust policy, or list EditTrust in spec.allow and repair."
			}
		}
	}
	c.out.Report(finding)
}

func (c *controllerCheck) proposeControllerTrust(role snapshot.Role, a admission) {
	c.out.Propose(plan.Change{
		Concern: plan.Controller, Subject: role.ARN,
		Summary: fmt.Sprintf("Let %s assume %s through %s", c.who.serviceAccount, role.Name, a.source),
		Diff:    statementDiff(a.statement),
		Write:   plan.EditTrust{RoleARN: role.ARN, Additions: iampolicy.Render(a.statement)},
	})
}

// distrust is the finding for a refusal. It reports a doubt itself.
func (c *controllerCheck) distrust(role snapshot.Role, caller, action string, result iampolicy.Result) (plan.Finding, bool) {
	if result.Decision == iampolicy.CannotTell {
		c.reportUncertainIdentity(role.ARN, fmt.Sprintf("Whether the role %s admits %s cannot be proved: %s.", role.Name, caller, result))
	}
	return plan.Finding{
		Code: plan.ControllerNotTrusted, Subject: role.ARN, AllClasses: true,
		Message:  fmt.Sprintf("Karpenter gets no credentials: the role %s does not admit %s.", role.Name, caller),
		Evidence: []string{fmt.Sprintf("%s: %s", action, result)},
		Fix:      "Narrow the Deny, or widen the boundary, in the tool that owns it.",
	}, result.Decision.Denied()
}
