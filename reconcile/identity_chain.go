package reconcile

import (
	"fmt"

	"github.com/nodejoin/nodejoin/internal/iampolicy"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// checkRoleChain judges the step from the pod's own role to the one that it goes on to assume.
func (c *controllerCheck) checkRoleChain(from, to snapshot.Role) {
	source, ok := c.parsePolicies(from)
	if !ok {
		return
	}
	trust, err := iampolicy.Parse("the trust policy of "+to.Name, to.Trust)
	if err != nil {
		c.reportUnparsed(to, err)
		return
	}
	actions := c.who.assumeActions()
	action, result := worstOf(actions, func(action string) iampolicy.Result {
		return source.EvaluateOn(trust, from.ARN, iampolicy.Request{Action: action, Resource: to.ARN, Context: c.callerKeys(from)})
	})
	finding, refused := c.distrust(to, "the role "+from.Name, action, result)
	if !refused {
		return
	}
	if result.Decision == iampolicy.ImplicitlyDenied {
		finding.Fix = fmt.Sprintf("Add this statement to the trust policy of %s.", to.Name)
		finding.Snippet = iampolicy.Statement{Principal: map[string]iampolicy.List{"AWS": {from.ARN}}, Action: actions}.Indent()
	}
	c.out.Report(finding)
}

// hostsMayAssume reports whether the role trusts EC2, or roles that a host could have.
func hostsMayAssume(role snapshot.Role) bool {
	trust, err := iampolicy.Parse("the trust policy", role.Trust)
	if err != nil {
		return false
	}
	byEC2 := admitsService(trust, "ec2.amazonaws.com", role.ARN)
	return !byEC2.Decision.Denied() || trust.AllowsAWSPrincipals()
}
