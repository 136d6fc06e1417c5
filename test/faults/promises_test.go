package faults

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

// callsOf lists the writes with which each action may be made.
var callsOf = map[string][]string{
	"CreateAccessEntry":  {"CreateAccessEntry"},
	"ReplaceAccessEntry": {"DeleteAccessEntry", "CreateAccessEntry"},
	"EditTrust":          {"UpdateAssumeRolePolicy"},
	"GrantPermissions":   {"PutRolePolicy", "CreatePolicy", "CreatePolicyVersion", "AttachRolePolicy"},
}

// wantNothingLost checks that every other owner still has what it made.
func (w *world) wantNothingLost() {
	w.t.Helper()
	w.mu.Lock()
	theirs := maps.Clone(w.theirs)
	w.mu.Unlock()
	for what, stillThere := range theirs {
		if !stillThere() {
			w.t.Errorf("lost %s", what)
		}
	}
}

// wantOnlyNeededWrites checks each write so far against the plan that was made while all reads worked.
func (w *world) wantOnlyNeededWrites(needed sandbox.Result) {
	w.t.Helper()
	changes := needed.Policies[0].Changes
	for _, write := range w.Cloud.Writes() {
		for _, target := range targets(write) {
			if !slices.ContainsFunc(changes, func(c sandbox.Change) bool {
				return (c.Action == write.Action || slices.Contains(callsOf[c.Action], write.Action)) && strings.Contains(c.Subject+c.Summary, target)
			}) {
				w.t.Errorf("%s on %q was not needed, only %+v", write, target, changes)
			}
		}
	}
	rowNeeded := slices.ContainsFunc(changes, func(c sandbox.Change) bool { return strings.Contains(c.Action, "AwsAuth") })
	for _, write := range w.Kube.Writes() {
		if write.Resource == "configmaps" && !rowNeeded || len(changes) == 0 {
			w.t.Errorf("%s was not needed", write)
		}
	}
}

// targets names the roles, subnets and groups that a write touches, and is one empty name if there are none.
func targets(write sandbox.Call) (names []string) {
	for parameter, values := range write.Params {
		if parameter == "RoleName" || parameter == "principalArn" || strings.HasPrefix(parameter, "ResourceId.") {
			names = append(names, path.Base(values[0]))
		}
	}
	if len(names) == 0 {
		return []string{""}
	}
	return names
}

// wantConvergence checks that, with the faults gone, one repair leaves an empty plan and nothing doubled.
func (w *world) wantConvergence() {
	w.t.Helper()
	if repair := w.Repair(); repair.Exit != 0 {
		w.t.Fatalf("the later repair did not converge\n%s", repair)
	}
	if again := w.Repair(); again.Exit != 0 || len(again.Writes) > 0 || len(again.Actions()) > 0 {
		w.t.Fatalf("the plan after a repair is not empty\n%s", again)
	}
	w.wantNothingLost()
	if rows := w.MapRoles(); strings.Count(rows, w.RoleARN(w.NodeRole)) > 1 {
		w.t.Errorf("the node role has two rows:\n%s", rows)
	}
	w.wantNoStatementTwice(w.Trust(w.NodeRole))
	w.wantNoStatementTwice(w.controllerDocuments()...)
}

func (w *world) wantNoStatementTwice(documents ...string) {
	w.t.Helper()
	seen := map[string]bool{}
	for _, document := range documents {
		var policy struct {
			Statement []struct{ Effect, Principal, Action, Resource, Condition any }
		}
		if err := json.Unmarshal([]byte(document), &policy); err != nil {
			w.t.Fatal(err)
		}
		for _, statement := range policy.Statement {
			text := string(sandbox.Must(json.Marshal(statement))(w.t))
			if seen[text] {
				w.t.Errorf("a statement stands twice: %s", text)
			}
			seen[text] = true
		}
	}
}
