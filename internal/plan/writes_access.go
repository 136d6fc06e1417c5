package plan

import "time"

// CreateAccessEntry lets a node role in through the EKS API.
type CreateAccessEntry struct {
	// RoleARN has the role's path.
	RoleARN string
	// Type is EC2_LINUX or EC2_WINDOWS.
	Type string
}

// ReplaceAccessEntry deletes the entry that was seen, if it is still that one, and creates a new one.
type ReplaceAccessEntry struct {
	CreateAccessEntry
	OldPrincipalARN string
	OldType         string
	OldCreatedAt    time.Time
}

// MapNodeRole gives a role a working node row in aws-auth.
type MapNodeRole struct {
	// RoleARN has no path.
	RoleARN string
	Windows bool
	// RowExists is set when only groups are added, to the row that is there.
	RowExists bool
}

func (CreateAccessEntry) Action() Action  { return "CreateAccessEntry" }
func (ReplaceAccessEntry) Action() Action { return "ReplaceAccessEntry" }

func (w MapNodeRole) Action() Action {
	if w.RowExists {
		return "AddAwsAuthGroups"
	}
	return "AddAwsAuthRow"
}

func (w CreateAccessEntry) Needs() Needs  { return needs(PermitAccess, w.RoleARN) }
func (w ReplaceAccessEntry) Needs() Needs { return w.CreateAccessEntry.Needs().and(PermitRisky, true) }
func (w MapNodeRole) Needs() Needs        { return needs(PermitAccess, w.RoleARN) }
