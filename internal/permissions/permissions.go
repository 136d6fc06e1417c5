// Package permissions writes the IAM policy that nodejoin itself needs. It makes no call.
package permissions

import (
	"maps"
	"slices"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/internal/iampolicy"
	"github.com/nodejoin/nodejoin/internal/plan"
)

// Request says what nodejoin is to be able to do.
type Request struct {
	Scopes []Scope
	// Writes is empty for planning alone.
	Writes []plan.Permit
	// Boundaries, if any, are ARNs: a role's policies and trust can be written only while it has one of them.
	Boundaries []string
}

// Documents gives the policy in as many parts as it takes for each to fit a limit on its size.
func Documents(r Request, limit int) []string {
	var statements []iampolicy.Statement
	for _, scope := range r.Scopes {
		statements = append(statements, scope.reads()...)
	}
	for _, scope := range r.Scopes {
		w := writer{Scope: scope, permits: r.Writes, boundaries: r.Boundaries}
		if w.permitted(plan.PermitAccess) {
			statements = append(statements, w.access()...)
		}
		if w.permitted(plan.PermitIAM) {
			statements = slices.Concat(statements, w.nodeRoles(), w.controller(), w.trust())
		}
		if w.permitted(plan.PermitTags) {
			statements = append(statements, w.tags()...)
		}
	}
	return pack(statements, limit)
}

// writer makes the statements for one scope's writes.
type writer struct {
	Scope
	permits    []plan.Permit
	boundaries []string
}

func (w writer) permitted(permit plan.Permit) bool { return slices.Contains(w.permits, permit) }

func (w writer) risks(repair v1alpha1.RiskyRepair) bool {
	return w.permitted(plan.PermitRisky) && slices.Contains(w.allowed, repair)
}

type (
	list      = iampolicy.List
	condition = iampolicy.Condition
)

// allow gives no statement when there is no resource to allow it on.
func allow(sid string, actions, resources list, conditions ...condition) []iampolicy.Statement {
	if len(resources) == 0 {
		return nil
	}
	all := condition{}
	for _, c := range conditions {
		for operator, keys := range c {
			if all[operator] == nil {
				all[operator] = map[string]list{}
			}
			maps.Copy(all[operator], keys)
		}
	}
	return []iampolicy.Statement{{Sid: sid, Action: actions, Resource: resources, Condition: all}}
}

func when(operator, key string, values ...string) condition {
	return condition{operator: {key: values}}
}

// taggedAsOwn admits a request that sets nodejoin's mark for this cluster, and no keys but those given.
func (w writer) taggedAsOwn(otherKeys ...string) condition {
	return condition{
		"StringEquals":              {"aws:RequestTag/" + plan.OwnerTag: {w.Cluster}},
		"ForAllValues:StringEquals": {"aws:TagKeys": append(list{plan.OwnerTag}, otherKeys...)},
	}
}
