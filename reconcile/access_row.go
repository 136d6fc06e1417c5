package reconcile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodejoin/nodejoin/internal/awsauth"
	"github.com/nodejoin/nodejoin/internal/plan"
)

func (a *roleAccess) rowWorks() bool {
	return a.hasRow && a.row.Username == a.username() && len(a.row.MissingGroups(a.windows)) == 0
}

// judgeRow is for a role whose row decides who it is.
func (a *roleAccess) judgeRow() {
	mapped := fmt.Sprintf("%s maps it as %s", a.row.Place(), a.row.Identity())
	switch {
	case a.row.Username == awsauth.SessionUsername && a.f.snap.Kubernetes.Classes.Unknown():
		a.reportNamingUnread()
		return
	case a.row.Username != a.username():
		a.report(plan.Finding{
			Code:     plan.NodeRoleMappedAsOther,
			Message:  fmt.Sprintf("aws-auth maps the role %s as someone other than its nodes, so they cannot register.", a.introduced()),
			Evidence: append([]string{mapped, "its nodes need the username " + a.username()}, a.auth.NearMisses(a.arn)...),
			Fix:      fmt.Sprintf("Remove or correct %s, or give the nodes a role of their own. nodejoin does not override a mapping that someone may depend on.", a.row.Place()),
			Snippet:  editAwsAuthCommand,
		})
		return
	case a.wantsEntry():
		a.reportDeclaredEntryMissing(mapped)
	case !a.rowWorks():
		a.reportMissingGroups(mapped)
	}
	a.checkWindowsClasses(a.row.Groups)
}

func (a *roleAccess) reportMissingGroups(evidence string) {
	missing := a.row.MissingGroups(a.windows)
	finding := plan.Finding{Code: plan.NodeGroupsMissing, Evidence: append([]string{evidence}, a.auth.NearMisses(a.arn)...)}
	effect := "so its nodes cannot register"
	switch {
	case slices.Contains(missing, awsauth.GroupNodes):
	case slices.Contains(missing, awsauth.GroupWindows):
		effect = "so Services and DNS fail on its Windows nodes"
	default:
		finding.Severity, effect = plan.Warning, "which EKS documents for every node"
	}
	finding.Message = fmt.Sprintf("The aws-auth row of the role %s lacks %s, %s.", a.introduced(), strings.Join(missing, " and "), effect)
	a.mapInAwsAuth(&finding)
	a.report(finding)
}

// mapInAwsAuth proposes a node row, or the groups that the role's node row lacks, if it may. It
// gives the finding its fix either way.
func (a *roleAccess) mapInAwsAuth(finding *plan.Finding) {
	wanted := awsauth.NodeRow(a.arn, a.windows)
	wanted.Username, wanted.Groups = a.username(), slices.Concat(a.row.Groups, a.row.MissingGroups(a.windows))
	switch {
	case len(a.auth.Problems) > 0:
		finding.Fix = fmt.Sprintf("Correct %s in aws-auth first, and plan again.", a.auth.Problems[0].Key)
	case a.byInstanceID:
		finding.Fix = "Put this row into mapRoles. nodejoin writes none for nodes that are named by instance id."
		finding.Snippet = strings.Join(wanted.Lines(), "\n")
	case !a.declared:
		finding.Fix = declareToMend + " Or put this row into mapRoles."
		finding.Snippet = strings.Join(wanted.Lines(), "\n")
	case !a.declaredWayExists():
		finding.Fix = "Set access: Auto on the role, and repair."
	case a.hasRow:
		missing := a.row.MissingGroups(a.windows)
		lines := wanted.Lines()
		kept := len(lines) - len(missing)
		finding.Fix = "A repair adds what the row lacks."
		a.propose(plan.Change{
			Summary: fmt.Sprintf("Add %s to the aws-auth row of the role %s", strings.Join(missing, " and "), a.name()),
			Diff:    append(prefixedLines("  ", lines[:kept]...), prefixedLines("+ ", lines[kept:]...)...),
			Write:   plan.MapNodeRole{RoleARN: wanted.ARN, Windows: a.windows, RowExists: true},
		})
	default:
		finding.Fix = "A repair adds a node row to aws-auth, and keeps all the others."
		a.propose(plan.Change{
			Summary: fmt.Sprintf("Add a node row for the role %s to aws-auth", a.name()),
			Diff:    prefixedLines("+ ", wanted.Lines()...),
			Write:   plan.MapNodeRole{RoleARN: wanted.ARN, Windows: a.windows},
		})
	}
}
