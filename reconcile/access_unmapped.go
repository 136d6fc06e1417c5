package reconcile

import (
	"fmt"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/internal/plan"
)

func (a *roleAccess) judgeUnmapped() {
	finding := plan.Finding{
		Code:     plan.NodeRoleNotMapped,
		Message:  fmt.Sprintf("The cluster does not know the role %s, so it rejects every node that runs as it.", a.introduced()),
		Evidence: a.unmappedEvidence(),
	}
	switch {
	case !a.declaredWayExists():
		finding.Fix = "Set access: Auto on the role, and repair."
	case a.f.cluster.AuthMode.HasEntries() && a.spec.Access != v1alpha1.AccessAwsAuth:
		a.createEntry(&finding)
	default:
		a.mapInAwsAuth(&finding)
	}
	a.report(finding)
	a.checkWindowsClasses(nil)
}

func (a *roleAccess) unmappedEvidence() []string {
	mode := a.f.cluster.AuthMode
	var seen []string
	if mode.HasEntries() {
		seen = append(seen, "it has no access entry")
	}
	switch {
	case !mode.HasAwsAuth() && a.hasRow:
		return append(seen, fmt.Sprintf("%s in aws-auth names it, but the authentication mode API ignores aws-auth", a.row.Place()))
	case !mode.HasAwsAuth():
		return seen
	}
	return append(seen, a.auth.whyNoRow(a.arn)...)
}

// judgeWithoutAwsAuth is for a role with no entry, whose row may exist and could not be looked for.
func (a *roleAccess) judgeWithoutAwsAuth() {
	if a.wantsEntry() {
		a.reportDeclaredEntryMissing("aws-auth was not read")
		if !a.f.confirmed() {
			return
		}
	}
	a.reportAwsAuthUnread()
}

func (a *roleAccess) reportAwsAuthUnread() {
	finding := unread(plan.Access, a.arn, "aws-auth, to look for the role "+a.name(), a.auth.read)
	finding.Fix = "Mend that and plan again. Planning needs to get the ConfigMap kube-system/aws-auth."
	if !a.f.confirmed() {
		finding.Message = fmt.Sprintf("Whether aws-auth maps the role %s could not be seen without the cluster's API server.", a.name())
		finding.Fix = "Plan again from where the API server can be reached."
		if a.f.cluster.AuthMode.HasEntries() && a.entry.Absent() {
			finding.Fix += " If only nodes use the role, set access: AccessEntry, and a repair gives it an entry from here."
		}
	}
	a.report(finding)
}
