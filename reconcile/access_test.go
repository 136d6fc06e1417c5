package reconcile

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/internal/arn"
	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/snapshot"
	"github.com/nodejoin/nodejoin/internal/snapshot/snapshottest"
)

func TestUnmappedRole(t *testing.T) {
	notMapped, addRow, addEntry := []string{"error NodeRoleNotMapped"}, []string{"AddAwsAuthRow"}, []string{"CreateAccessEntry"}
	configMap, both, api := snapshot.AuthConfigMap, snapshot.AuthBoth, snapshot.AuthAPI
	runScenarios(t, map[string]scenario{
		"an entry is enough":                 {given: together()},
		"a row is enough in CONFIG_MAP mode": {given: withoutEntry(configMap, adminRow, linuxRow)},
		"a row is enough beside entries":     {given: withoutEntry(both, linuxRow)},
		"a row in another case works":        {given: withoutEntry(both, strings.Replace(linuxRow, "KarpenterNodeRole", "karpenternoderole", 1))},
		"no aws-auth at all": {
			given: withoutEntry(configMap), findings: notMapped, changes: addRow,
			says: []string{"aws-auth does not exist", "+ - rolearn: " + snapshottest.NodeRole, "+     - system:nodes"},
		},
		"an empty list": {given: withoutEntry(configMap, "[]"), findings: notMapped, changes: addRow},
		"only the role from before an upgrade is mapped": {
			given:    withoutEntry(configMap, strings.Replace(linuxRow, "KarpenterNodeRole-demo", "Former", 1)),
			findings: notMapped, changes: addRow, says: []string{"has node rows for Former"},
		},
		"whoever removed the row is named": {
			given:    together(withoutEntry(configMap, adminRow), func(w *world) { w.Kubernetes.AwsAuth.Value.LastWriter = "vpcLambda" }),
			findings: notMapped, changes: addRow, says: []string{"last written by vpcLambda"},
		},
		"a row with the path never matches": {
			given: together(withoutEntry(configMap, strings.Replace(linuxRow, snapshottest.NodeRole, pathedARN, 1)),
				withNodeRole(func(r *snapshot.Role) { r.ARN = pathedARN })),
			findings: notMapped, changes: addRow, says: []string{"a path never matches", "+ - rolearn: " + snapshottest.NodeRole},
		},
		"an entry takes the path": {
			given:    together(withoutEntry(api), withNodeRole(func(r *snapshot.Role) { r.ARN = pathedARN })),
			findings: notMapped, changes: addEntry, says: []string{"+ principalArn: " + pathedARN},
		},
		"an entry is preferred where the mode has them": {given: withoutEntry(both, adminRow), findings: notMapped, changes: addEntry, says: []string{"+ type: EC2_LINUX"}},
		"API mode ignores a row":                        {given: withoutEntry(api, linuxRow), findings: notMapped, changes: addEntry, says: []string{"API ignores aws-auth"}},
		"API mode ignores a person's row too":           {given: withoutEntry(api, personRow), findings: notMapped, changes: addEntry},
		"Windows gets its type":                         {given: together(withoutEntry(api), windowsDeclared), findings: notMapped, changes: addEntry, says: []string{"+ type: EC2_WINDOWS"}},
		"Windows gets its group":                        {given: together(withoutEntry(configMap), windowsDeclared), findings: notMapped, changes: addRow, says: []string{"+     - eks:kube-proxy-windows"}},
		"no Linux entry is made for Windows classes alone": {
			given: together(withoutEntry(api), windowsClass), findings: []string{"error NodeRoleNotMapped", "error WindowsNotDeclared"}, says: []string{"Set os: Windows"},
		},
		"an undeclared role gets no row": {
			given: together(withoutEntry(configMap), noRoleDeclared), findings: notMapped, says: []string{"KarpenterNodeRole-demo (used by EC2NodeClass/default)"},
		},
		"an undeclared role gets no entry":         {given: together(withoutEntry(api), noRoleDeclared), findings: notMapped, says: []string{"aws eks create-access-entry"}},
		"the cluster's role is never mapped":       {given: together(withoutEntry(api), func(w *world) { w.Cluster.Value.RoleARN = snapshottest.NodeRole })},
		"a role that will not exist is not mapped": {given: together(withoutEntry(configMap), nodeRoleGone)},
		"a role that is created is mapped at once": {given: together(withoutEntry(api), nodeRoleGone, roleCreatable), findings: notMapped, changes: addEntry},
		"access waits for a creation that waits": {
			given: together(withoutEntry(api), nodeRoleGone, roleCreatable, apiServerDown), findings: notMapped, changes: []string{"CreateAccessEntry (withheld)"},
		},
	}, plan.Access)
}

func TestAwsAuthRows(t *testing.T) {
	asOther, noGroups, addGroups := []string{"error NodeRoleMappedAsOther"}, []string{"error NodeGroupsMissing"}, []string{"AddAwsAuthGroups"}
	invalid := []string{"error AwsAuthInvalid", "error NodeRoleNotMapped"}
	configMap, both := snapshot.AuthConfigMap, snapshot.AuthBoth
	sessionRow := strings.Replace(linuxRow, "EC2PrivateDNSName", "SessionName", 1)
	runScenarios(t, map[string]scenario{
		"a later duplicate wins, and is left":   {given: withoutEntry(configMap, linuxRow, personRow), findings: asOther, says: []string{"row 2 of mapRoles wins"}},
		"an earlier duplicate is harmless":      {given: withoutEntry(configMap, personRow, linuxRow)},
		"no entry overrides a person's row":     {given: withoutEntry(both, personRow), findings: asOther},
		"nor does a declared one":               {given: together(withoutEntry(both, personRow), declaringAccess(v1alpha1.AccessEntry)), findings: asOther},
		"an entry hides a person's row":         {given: withRows(personRow)},
		"a Fargate row is not an instance's":    {given: withoutEntry(configMap, sessionRow), findings: asOther},
		"it fits nodes named by instance id":    {given: together(withoutEntry(configMap, sessionRow), namedByID)},
		"the usual row does not fit those":      {given: together(withoutEntry(configMap, linuxRow), namedByID), findings: asOther},
		"and none is written for them":          {given: together(withoutEntry(configMap), namedByID), findings: []string{"error NodeRoleNotMapped"}, says: []string{"username: system:node:{{SessionName}}"}},
		"one role cannot serve both namings":    {given: together(secondClassOnRole, namedByID), findings: []string{"error NodeNameMismatch"}},
		"a row without system:nodes":            {given: withoutEntry(both, strings.TrimSuffix(linuxRow, "  - system:nodes\n")), findings: noGroups, changes: addGroups, says: []string{"      - system:bootstrappers\n+     - system:nodes"}},
		"a row without system:bootstrappers":    {given: withoutEntry(both, strings.Replace(linuxRow, "  - system:bootstrappers\n", "", 1)), findings: []string{"warning NodeGroupsMissing"}, changes: addGroups},
		"a Windows role without its group":      {given: together(withoutEntry(configMap, linuxRow), windowsDeclared), findings: noGroups, changes: addGroups},
		"a Windows role with it":                {given: together(withoutEntry(configMap, linuxRow, "  - eks:kube-proxy-windows\n"), windowsDeclared)},
		"an undeclared Windows role without it": {given: together(withoutEntry(configMap, linuxRow), windowsClass, noRoleDeclared), findings: noGroups},
		"a custom AMI that starts as Windows does": {
			given: together(withoutEntry(configMap, linuxRow), func(w *world) {
				w.class().AMIFamily, w.class().UserData.Bootstrap = "Custom", snapshot.BootstrapWindows
			}),
			findings: []string{"error WindowsNotDeclared"},
		},
		"a Windows class on a Linux role":  {given: together(withoutEntry(configMap, linuxRow), windowsClass), findings: []string{"error WindowsNotDeclared"}},
		"is fine if the row has the group": {given: together(withoutEntry(configMap, linuxRow, "  - eks:kube-proxy-windows\n"), windowsClass)},

		"one bad line drops every row":                {given: withoutEntry(configMap, linuxRow, brokenRow), findings: invalid, says: []string{"ignores all of its rows"}},
		"an entry gets past it":                       {given: withoutEntry(both, adminRow, linuxRow, brokenRow), findings: invalid, changes: []string{"CreateAccessEntry"}},
		"but not over a person's row that it dropped": {given: withoutEntry(both, linuxRow, personRow, brokenRow), findings: invalid},
		"nor over a row that cannot be read":          {given: withoutEntry(both, linuxRow, "   x: [\n"), findings: invalid},
		"it is a warning when nodes get in anyway":    {given: withRows(brokenRow), findings: []string{"warning AwsAuthInvalid"}},
		"as when only another row is malformed":       {given: withoutEntry(configMap, linuxRow, "- username: x\n"), findings: []string{"warning AwsAuthInvalid"}},
		"it is nothing in API mode":                   {given: together(withRows(brokenRow), func(w *world) { w.Cluster.Value.AuthMode = snapshot.AuthAPI })},
	}, plan.Access)
}

func TestDeclaredAccess(t *testing.T) {
	notSo := []string{"error AccessNotAsDeclared"}
	byEntry, byRow := declaringAccess(v1alpha1.AccessEntry), declaringAccess(v1alpha1.AccessAwsAuth)
	runScenarios(t, map[string]scenario{
		"an entry as declared":                   {given: byEntry},
		"a row as declared":                      {given: together(withoutEntry(snapshot.AuthBoth, linuxRow), byRow)},
		"a declared entry joins a working row":   {given: together(withoutEntry(snapshot.AuthBoth, linuxRow), byEntry), findings: notSo, changes: []string{"CreateAccessEntry"}},
		"unless it would take a group away":      {given: together(withoutEntry(snapshot.AuthBoth, linuxRow, "  - monitoring\n"), byEntry), findings: notSo, says: []string{"would take monitoring"}},
		"a declared row is made, not an entry":   {given: together(withoutEntry(snapshot.AuthBoth), byRow), findings: []string{"error NodeRoleNotMapped"}, changes: []string{"AddAwsAuthRow"}},
		"a declared row joins a working entry":   {given: byRow, findings: notSo, changes: []string{"AddAwsAuthRow"}},
		"unless it would override another":       {given: together(byRow, withRows(personRow)), findings: notSo},
		"CONFIG_MAP mode has no entries":         {given: together(withoutEntry(snapshot.AuthConfigMap, linuxRow), byEntry), findings: notSo},
		"and gets no row that was not asked for": {given: together(withoutEntry(snapshot.AuthConfigMap), byEntry), findings: append(notSo, "error NodeRoleNotMapped")},
		"nor API mode an entry":                  {given: together(withoutEntry(snapshot.AuthAPI), byRow), findings: append(notSo, "error NodeRoleNotMapped")},
	}, plan.Access)
}

func TestAccessEntries(t *testing.T) {
	wrongType, stale, replace := []string{"error AccessEntryWrongType"}, []string{"error AccessEntryStale"}, []string{"ReplaceAccessEntry"}
	standard, allowed := entryOfType("STANDARD"), allowingRepair(v1alpha1.ReplaceAccessEntry)
	madeFor := func(id string, afterRole time.Duration) func(*world) {
		return func(w *world) {
			role := w.IAM.Roles[arn.Key(snapshottest.NodeRole)].Value
			withEntry(func(e *snapshot.AccessEntry) {
				e.Tags, e.CreatedAt = map[string]string{plan.RoleIDTag: strings.Replace(id, "current", role.ID, 1)}, role.CreatedAt.Add(afterRole)
			})(w)
		}
	}
	runScenarios(t, map[string]scenario{
		"STANDARD overrides a right row": {given: together(standard, withRows(linuxRow)), findings: wrongType, says: []string{"the entry overrides it", "aws eks delete-access-entry"}},
		"it is replaced when allowed":    {given: together(standard, allowed), findings: wrongType, changes: replace, says: []string{"- type: STANDARD", "+ type: EC2_LINUX"}},
		"never with an access policy": {
			given: together(standard, allowed, withEntry(func(e *snapshot.AccessEntry) {
				e.AccessPolicies.Value = []string{"arn:aws:eks::aws:cluster-access-policy/View"}
			})),
			findings: wrongType, says: []string{"access policy View"},
		},
		"never with a group of its own": {given: together(standard, allowed, withEntry(func(e *snapshot.AccessEntry) { e.Groups = []string{"ops"} })), findings: wrongType},
		"never when its policies were not read": {
			given:    together(standard, allowed, withEntry(func(e *snapshot.AccessEntry) { e.AccessPolicies = snapshot.Failed[[]string]("denied") })),
			findings: append(wrongType, "unknown ReadFailed"),
		},
		"never for an undeclared role":               {given: together(standard, allowed, noRoleDeclared), findings: wrongType},
		"Auto Mode's type does not fit":              {given: entryOfType("EC2"), findings: wrongType},
		"but for nodes named by instance id":         {given: together(entryOfType("EC2"), namedByID)},
		"the Linux type does not fit Windows":        {given: together(windowsDeclared, allowed), findings: wrongType, changes: replace, says: []string{"+ type: EC2_WINDOWS"}},
		"the Windows type fits Linux":                {given: together(entryOfType("EC2_WINDOWS"), allowed)},
		"a Windows class is no reason to replace":    {given: together(windowsClass, allowed), findings: []string{"error WindowsNotDeclared"}},
		"an entry older than its role":               {given: nodeRoleRecreated, findings: stale},
		"is replaced when allowed":                   {given: together(nodeRoleRecreated, allowed), findings: stale, changes: replace},
		"keeps the Windows type":                     {given: together(nodeRoleRecreated, allowed, entryOfType("EC2_WINDOWS")), findings: stale, changes: replace, says: []string{"+ type: EC2_WINDOWS"}},
		"is a warning beside a right row":            {given: together(nodeRoleRecreated, withRows(linuxRow)), findings: []string{"warning AccessEntryStale"}},
		"is not made to override a person's row":     {given: together(nodeRoleRecreated, allowed, withRows(personRow)), findings: stale},
		"is stale too if the role is yet to be made": {given: together(nodeRoleGone, roleCreatable, allowed), findings: stale, changes: replace},
		"the role's id beats the clocks":             {given: madeFor("current", -time.Minute)},
		"and tells within one second":                {given: madeFor("AROAOLD", 300*time.Millisecond), findings: stale},
		"a tag copied to a newer entry is ignored":   {given: madeFor("AROAOLD", time.Minute)},
	}, plan.Access)
}

func TestBlindAccess(t *testing.T) {
	blind, addEntry := []string{"unknown ReadFailed"}, []string{"CreateAccessEntry"}
	byEntry, allowed := declaringAccess(v1alpha1.AccessEntry), allowingRepair(v1alpha1.ReplaceAccessEntry)
	runScenarios(t, map[string]scenario{
		"an unread entry could override a row": {given: together(withRows(linuxRow), func(w *world) { w.AccessEntries = nil }), findings: blind},
		"an unread aws-auth could hold a row":  {given: together(withoutEntry(snapshot.AuthBoth), awsAuthDenied), findings: blind},
		"it does not matter beside an entry":   {given: awsAuthDenied},
		"a failed read does not lift the check for an override": {
			given: together(withoutEntry(snapshot.AuthBoth), awsAuthDenied, byEntry), findings: append(blind, "error AccessNotAsDeclared"),
		},
		"with no API server, Auto waits":            {given: together(withoutEntry(snapshot.AuthBoth), apiServerDown), findings: blind, says: []string{"set access: AccessEntry"}},
		"so does a replacement":                     {given: together(entryOfType("STANDARD"), allowed, apiServerDown), findings: []string{"error AccessEntryWrongType"}},
		"API mode does not":                         {given: together(withoutEntry(snapshot.AuthAPI), apiServerDown), findings: []string{"error NodeRoleNotMapped"}, changes: addEntry},
		"nor a declared entry":                      {given: together(withoutEntry(snapshot.AuthBoth), apiServerDown, byEntry), findings: []string{"error AccessNotAsDeclared"}, changes: addEntry},
		"a type that unseen classes may need stays": {given: together(entryOfType("EC2"), byEntry, allowed, apiServerDown), findings: blind},
	}, plan.Access)
}

func TestChainsSayHowTheRoleGetsIn(t *testing.T) {
	for want, given := range map[string]func(*world){
		"access entry": together(), "aws-auth row": withoutEntry(snapshot.AuthBoth, linuxRow), "none": withoutEntry(snapshot.AuthAPI, linuxRow),
		"": together(withoutEntry(snapshot.AuthBoth), awsAuthDenied),
	} {
		w := sound()
		given(w)
		if got := w.plan().Chains[0].Access; got != want {
			t.Errorf("access = %q, want %q", got, want)
		}
	}
}

func TestOnlyEntriesWithThisClustersTagAreOwned(t *testing.T) {
	for owner, want := range map[string][]plan.CreateAccessEntry{"demo": {{RoleARN: snapshottest.NodeRole, Type: "EC2_LINUX"}}, "other": nil, "": nil} {
		w := sound()
		withEntry(func(e *snapshot.AccessEntry) { e.Tags = map[string]string{plan.OwnerTag: owner} })(w)
		if diff := cmp.Diff(want, w.plan().Owned); diff != "" {
			t.Errorf("tag %q (-want +got):\n%s", owner, diff)
		}
	}
}

func TestRoleIsCreatedBeforeItIsMapped(t *testing.T) {
	w := sound()
	together(withoutEntry(snapshot.AuthAPI), nodeRoleGone, roleCreatable)(w)
	_, changes, _ := summarise(w.plan(), nil)
	if changes[0] != "CreateRole" || !slices.Contains(changes, "CreateAccessEntry") {
		t.Errorf("changes = %v", changes)
	}
}
