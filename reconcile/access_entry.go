package reconcile

import (
	"fmt"
	"slices"
	"time"

	"github.com/nodejoin/nodejoin/internal/awsauth"
	"github.com/nodejoin/nodejoin/internal/plan"
)

// The types of access entry that nodes use.
const (
	entryLinux   = "EC2_LINUX"
	entryWindows = "EC2_WINDOWS"
	// entryByInstanceID is also Auto Mode's type.
	entryByInstanceID = "EC2"
)

// entryTypesByInstanceID give the username awsauth.SessionUsername.
var entryTypesByInstanceID = []string{entryByInstanceID, "FARGATE_LINUX", "HYBRID_LINUX"}

func (a *roleAccess) wantedEntryType() string {
	switch {
	case a.byInstanceID:
		return entryByInstanceID
	case a.windows, a.entry.Value.Type == entryWindows: // A replacement takes no group away.
		return entryWindows
	}
	return entryLinux
}

// entryTypeFits accepts the Windows type for Linux nodes, since it only has one group more.
func (a *roleAccess) entryTypeFits() bool {
	live := a.entry.Value.Type
	if a.byInstanceID {
		return slices.Contains(entryTypesByInstanceID, live)
	}
	return live == entryWindows || live == a.wantedEntryType()
}

func (a *roleAccess) judgeEntry() {
	entry := a.entry.Value
	if a.declared && entry.Tags[plan.OwnerTag] == a.f.cluster.Name {
		a.p.Owned = append(a.p.Owned, plan.CreateAccessEntry{RoleARN: entry.PrincipalARN, Type: entry.Type})
	}
	switch stale := a.whyEntryIsStale(); {
	case slices.Contains(entryTypesByInstanceID, entry.Type) && a.f.snap.Kubernetes.Classes.Unknown():
		a.reportNamingUnread()
	case !a.entryTypeFits():
		a.reportWrongType()
	case stale != "":
		a.reportStaleEntry(stale)
	case entry.Type == entryLinux:
		a.checkWindowsClasses(nil)
	}
}

// whyEntryIsStale infers what EKS hides: the id of the role that the entry was made for.
func (a *roleAccess) whyEntryIsStale() string {
	entry, role := a.entry.Value, a.live.Value
	madeFor := entry.Tags[plan.RoleIDTag]
	switch {
	case a.live.Absent():
		return "the entry is left from a role of that name that was deleted"
	case madeFor != "" && madeFor == role.ID, entry.CreatedAt.IsZero():
		return ""
	case entry.CreatedAt.Before(role.CreatedAt.Truncate(time.Second)):
		return fmt.Sprintf("the entry was made at %s, and the role at %s", entry.CreatedAt.UTC().Format(time.RFC3339), role.CreatedAt.UTC().Format(time.RFC3339))
	// IAM's times are whole seconds. On an entry that is clearly the newer, the tag has been copied.
	case madeFor != "" && entry.CreatedAt.Before(role.CreatedAt.Add(time.Second)):
		return fmt.Sprintf("the entry was made for the role id %s, and the role now has %s", madeFor, role.ID)
	}
	return ""
}

func (a *roleAccess) reportWrongType() {
	live := a.entry.Value.Type
	effect := "so its nodes cannot register"
	if live == entryLinux && !a.byInstanceID {
		effect = "so Services and DNS fail on its Windows nodes"
	}
	finding := plan.Finding{
		Code:    plan.AccessEntryWrongType,
		Message: fmt.Sprintf("The access entry of the role %s has the type %s, not %s, %s.", a.introduced(), live, a.wantedEntryType(), effect),
	}
	if a.f.cluster.AuthMode.HasAwsAuth() && a.rowWorks() {
		finding.Evidence = append(finding.Evidence, a.row.Place()+" in aws-auth is right, but the entry overrides it")
	}
	if slices.Contains(entryTypesByInstanceID, live) {
		finding.Evidence = append(finding.Evidence, "the type is for Auto Mode, Fargate or hybrid nodes: any that use this role need it")
	}
	a.replaceEntry(&finding)
	a.report(finding)
}

func (a *roleAccess) reportStaleEntry(evidence string) {
	finding := plan.Finding{
		Code:     plan.AccessEntryStale,
		Message:  fmt.Sprintf("The access entry of the role %s belongs to an earlier role of that name, and admits nobody.", a.introduced()),
		Evidence: []string{evidence},
	}
	if a.f.cluster.AuthMode.HasAwsAuth() && a.rowWorks() {
		finding.Severity = plan.Warning
		finding.Evidence = append(finding.Evidence, a.row.Place()+" in aws-auth may let the nodes in meanwhile")
	}
	a.replaceEntry(&finding)
	a.report(finding)
}

// reportNamingUnread is for a mapping that is right or wrong depending on the classes' user data.
func (a *roleAccess) reportNamingUnread() {
	what := fmt.Sprintf("the node classes, to see whether the username %s fits the nodes of the role %s", awsauth.SessionUsername, a.name())
	a.report(unread(plan.Access, a.arn, what, a.f.snap.Kubernetes.Classes))
}
