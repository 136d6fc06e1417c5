package reconcile

import (
	"fmt"
	"strings"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/internal/arn"
	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/shell"
)

// createEntry proposes an entry if it may, and gives the finding its fix either way.
func (a *roleAccess) createEntry(finding *plan.Finding) {
	switch obstacle := a.obstacleToEntry(); {
	case obstacle != "":
		finding.Fix = obstacle
	case a.byInstanceID:
		finding.Fix, finding.Snippet = "Create an entry of type EC2. nodejoin makes none for nodes that are named by instance id.", a.createEntryCommand()
	case !a.declared:
		finding.Fix, finding.Snippet = declareToMend+" Or create its access entry yourself.", a.createEntryCommand()
	default:
		finding.Fix = fmt.Sprintf("A repair creates an access entry of type %s.", a.wantedEntryType())
		a.propose(plan.Change{
			Summary: fmt.Sprintf("Create an %s access entry for the role %s", a.wantedEntryType(), a.name()),
			Diff:    prefixedLines("+ ", "principalArn: "+a.arn, "type: "+a.wantedEntryType()),
			Write:   plan.CreateAccessEntry{RoleARN: a.arn, Type: a.wantedEntryType()},
		})
	}
}

// obstacleToEntry says what to do first, if a node entry could take something from the role or be
// wrong for good. An entry overrides aws-auth, and its type cannot be changed.
func (a *roleAccess) obstacleToEntry() string {
	switch extra := a.row.ExtraGroups(a.windows); {
	case !a.windows && a.allClasses(launchesWindows):
		return "Set os: Windows on the role first, because an entry's type cannot be changed."
	case !a.f.cluster.AuthMode.HasAwsAuth(), a.wantsEntry() && !a.f.confirmed():
		return ""
	case a.auth.read.Unknown():
		return "Plan again when aws-auth can be read: an entry would override whatever it says of the role."
	case a.auth.MayHideOtherMapping(a.arn, a.windows):
		return "Correct aws-auth first. It names the role where it cannot be read, and an entry would override that row."
	case a.entry.Found() && a.whyEntryIsStale() == "":
		return "" // The row is overridden already.
	case a.hasRow && a.row.Username != a.username():
		return fmt.Sprintf("Remove %s in aws-auth first. It maps the role as %s, which an entry would override.", a.row.Place(), a.row.Identity())
	case len(extra) > 0:
		return fmt.Sprintf("An entry would take %s from the role. Remove that from %s in aws-auth first, or let the row serve.", strings.Join(extra, ", "), a.row.Place())
	}
	return ""
}

// replaceEntry proposes a new entry in place of the live one if it may, and gives the finding its fix either way.
func (a *roleAccess) replaceEntry(finding *plan.Finding) {
	entry := a.entry.Value
	byHand := a.entryCommand("delete-access-entry", "--principal-arn", entry.PrincipalARN) + "\n" + a.createEntryCommand()
	switch held, obstacle := a.heldByEntry(), a.obstacleToEntry(); {
	case len(held) > 0:
		finding.Evidence = append(finding.Evidence, held...)
		finding.Fix = "Give the nodes a role of their own. Something else uses this entry, so nodejoin never replaces it."
	case entry.AccessPolicies.Unknown():
		finding.Fix = "Plan again when the entry's access policies can be read: it is replaced only if it has none."
		a.report(unread(plan.Access, a.arn, "the access policies of the role "+a.name(), entry.AccessPolicies))
	case obstacle != "":
		finding.Fix = obstacle
	case !a.declared || a.byInstanceID:
		finding.Fix, finding.Snippet = "Delete the entry and create it again.", byHand
	case !a.f.allows(v1alpha1.ReplaceAccessEntry):
		finding.Fix, finding.Snippet = "Add ReplaceAccessEntry to spec.allow and repair, or delete the entry and create it again.", byHand
	default:
		wanted := a.wantedEntryType()
		finding.Fix = "A repair deletes the entry and creates it again. The role has no access for the moment between."
		a.propose(plan.Change{
			Summary: fmt.Sprintf("Replace the access entry of the role %s by a new %s one", a.name(), wanted),
			Diff:    []string{"  principalArn: " + a.arn, fmt.Sprintf("- type: %s (made %s)", entry.Type, entry.CreatedAt.UTC().Format("2006-01-02")), "+ type: " + wanted},
			Write: plan.ReplaceAccessEntry{
				CreateAccessEntry: plan.CreateAccessEntry{RoleARN: a.arn, Type: wanted},
				OldPrincipalARN:   entry.PrincipalARN, OldType: entry.Type, OldCreatedAt: entry.CreatedAt,
			},
		})
	}
}

// heldByEntry lists what deleting the entry would lose.
func (a *roleAccess) heldByEntry() []string {
	var held []string
	for _, policy := range a.entry.Value.AccessPolicies.Value {
		held = append(held, "the entry has the access policy "+arn.Name(policy))
	}
	for _, group := range a.entry.Value.OwnGroups() {
		held = append(held, "the entry has the group "+group)
	}
	return held
}

func (a *roleAccess) createEntryCommand() string {
	return a.entryCommand("create-access-entry", "--principal-arn", a.arn, "--type", a.wantedEntryType())
}

func (a *roleAccess) entryCommand(verb string, arguments ...string) string {
	return shell.Command("aws", "eks", verb, "--region", arn.Region(a.f.cluster.ARN), "--cluster-name", a.f.cluster.Name) + " \\\n  " + shell.Command(arguments...)
}
