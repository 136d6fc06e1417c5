package reconcile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodejoin/nodejoin/internal/iampolicy"
	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/words"
)

func (c *controllerCheck) checkKeyAccess(key *volumeKey) {
	live := key.live.Value
	switch {
	case live.AWSManaged: // Its policy admits everyone in the account who may use EBS.
	case c.cluster.Foreign(key.name):
		c.out.Report(plan.Finding{
			Code: plan.ControllerPermissionUncertain, Subject: key.name, Classes: key.classes,
			Message: key.title() + " is in another account, so its policy was not read.",
			Fix:     "If instances end as soon as they launch, have its owner admit " + c.rights.role.ARN + ".",
		})
		if strings.Contains(key.name, ":key/") {
			c.checkKeyRequests(key, nil)
		}
	case key.live.Unknown():
		c.reportUnreadKey("the key "+key.name, key.live.Why())
	case !live.Policy.Found():
		c.reportUnreadKey("the policy of the key "+key.name, live.Policy.Why())
	default:
		if policy, err := iampolicy.Parse("the key policy", live.Policy.Value); err != nil {
			c.reportUnreadKey("the policy of the key "+key.name, err.Error())
		} else {
			c.checkKeyRequests(key, policy)
		}
	}
}

// checkKeyRequests judges the role's side alone when policy is nil.
func (c *controllerCheck) checkKeyRequests(key *volumeKey, policy *iampolicy.Document) {
	site, role := c.sites()[0], c.rights.role
	evaluate := iampolicy.Identity.Evaluate
	if policy != nil {
		evaluate = func(id iampolicy.Identity, r iampolicy.Request) iampolicy.Result {
			return id.EvaluateOn(policy, role.ARN, r)
		}
	}
	var shutOut, gaps permissionGaps
	for _, request := range site.UseKey(key.name) {
		gap := permissionGap{request, c.rights.decide(request.Request, evaluate), site, key.classes}
		if policy != nil && policy.Admits(iampolicy.Principal{AWS: role.ARN}, request.Request).Decision.Denied() {
			shutOut = append(shutOut, gap)
		} else {
			gaps = append(gaps, gap)
		}
	}
	if len(shutOut) > 0 {
		c.out.Report(c.keyPolicyFinding(key, shutOut))
	}
	missing := c.reportUngrantable(gaps)
	if len(missing) == 0 {
		return
	}
	finding := c.keyFinding(key, "the role's own policies do not allow", missing)
	finding.Fix, finding.Snippet = c.howToGrant(missing)
	if key.declared {
		c.proposeGaps(key.name, missing, "")
	} else if c.grantable {
		finding.Fix, finding.Snippet = "Declare the key in spec.controller, and repair.", "kmsKeys:\n  - "+key.name
	}
	c.out.Report(finding)
}

func (c *controllerCheck) keyFinding(key *volumeKey, refusal string, gaps permissionGaps) plan.Finding {
	finding := c.gapFinding(plan.KMSKeyUnusable, key.name, "", gaps)
	finding.AllClasses = false
	finding.Message = fmt.Sprintf("%s cannot be used by %s: %s %s.", key.title(), c.rights.role.Name, refusal, words.Series(gaps.actions(), 6, "or"))
	return finding
}

func (c *controllerCheck) keyPolicyFinding(key *volumeKey, gaps permissionGaps) plan.Finding {
	finding := c.keyFinding(key, "the key's policy does not allow", gaps)
	finding.Evidence = append(finding.Evidence, "grants on the key were not read")
	if slices.ContainsFunc(gaps, func(gap permissionGap) bool { return gap.result.Decision == iampolicy.ExplicitlyDenied }) {
		finding.Fix = "Have the owner of the Deny narrow it."
		return finding
	}
	statement := gaps[len(gaps)-1].Grant().Statement
	delete(statement.Condition, "Bool")
	statement.Sid, statement.Action, statement.Resource = "KarpenterVolumes", gaps.actions(), iampolicy.List{"*"}
	statement.Principal = map[string]iampolicy.List{"AWS": {c.rights.role.ARN}}
	finding.Fix, finding.Snippet = "Have the key's owner add this statement to its policy. nodejoin never changes one.", statement.Indent()
	return finding
}
