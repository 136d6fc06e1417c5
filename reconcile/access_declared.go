package reconcile

import (
	"fmt"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/internal/plan"
)

// The checks in this file are for a role whose access is not Auto.

func (a *roleAccess) declaredWayExists() bool {
	mode := a.f.cluster.AuthMode
	return (a.spec.Access != v1alpha1.AccessEntry || mode.HasEntries()) && (a.spec.Access != v1alpha1.AccessAwsAuth || mode.HasAwsAuth())
}

func (a *roleAccess) checkDeclaredWayExists() {
	if !a.declaredWayExists() {
		a.report(plan.Finding{
			Code:    plan.AccessNotAsDeclared,
			Message: fmt.Sprintf("The role %s is declared with access: %s, which does not count in the authentication mode %s.", a.name(), a.spec.Access, a.f.cluster.AuthMode),
			Fix:     "Set access: Auto. nodejoin never changes the authentication mode.",
		})
	}
}

// wantsEntry reports whether an entry is declared, and the mode has them.
func (a *roleAccess) wantsEntry() bool {
	return a.spec.Access == v1alpha1.AccessEntry && a.declaredWayExists()
}

func (a *roleAccess) reportDeclaredEntryMissing(evidence string) {
	finding := plan.Finding{
		Code:     plan.AccessNotAsDeclared,
		Message:  fmt.Sprintf("The role %s is declared with access: AccessEntry, and has no access entry.", a.name()),
		Evidence: []string{evidence},
	}
	a.createEntry(&finding)
	a.report(finding)
}

func (a *roleAccess) wantRowBesideEntry() {
	if a.spec.Access != v1alpha1.AccessAwsAuth || !a.declaredWayExists() {
		return
	}
	if a.auth.read.Unknown() {
		a.reportAwsAuthUnread()
		return
	}
	finding := plan.Finding{
		Code:     plan.AccessNotAsDeclared,
		Message:  fmt.Sprintf("The role %s is declared with access: AwsAuth, and has no working row there.", a.name()),
		Evidence: []string{"its access entry decides who it is, for as long as that exists"},
	}
	switch {
	case a.rowWorks():
		return
	case a.hasRow && a.row.Username != a.username():
		finding.Fix = fmt.Sprintf("Set access: Auto, or remove %s, which maps the role as %s.", a.row.Place(), a.row.Identity())
	default:
		a.mapInAwsAuth(&finding)
	}
	a.report(finding)
}
