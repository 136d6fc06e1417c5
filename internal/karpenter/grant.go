package karpenter

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/nodejoin/nodejoin/internal/iampolicy"
)

// Grant is a statement that allows some of Karpenter's requests, for one cluster.
type Grant struct {
	iampolicy.Statement
	// Custom is set when the author of a policy or a class chose what it reaches, or it cannot be confined to the cluster.
	Custom bool
}

func grantOf(sid string, condition iampolicy.Condition, resources ...string) Grant {
	return Grant{Statement: iampolicy.Statement{Sid: sid, Resource: resources, Condition: condition}}
}

// Grant is the statement that would allow the request.
func (r Request) Grant() Grant {
	grant := r.grant()
	grant.Action = iampolicy.List{r.Action}
	return grant
}

// Combine joins the grants that differ only in their actions, in an order that does not depend on theirs.
func Combine(grants []Grant) []iampolicy.Statement {
	byScope := map[string]*iampolicy.Statement{}
	var scopes []string
	for _, grant := range grants {
		scope := fmt.Sprint(grant.Sid, " ", grant.Resource, grant.Condition)
		if joined := byScope[scope]; joined != nil {
			joined.Action = slices.Concat(joined.Action, grant.Action)
		} else {
			byScope[scope], scopes = &grant.Statement, append(scopes, scope)
		}
		slices.Sort(byScope[scope].Action)
		byScope[scope].Action = slices.Compact(byScope[scope].Action)
	}
	slices.Sort(scopes)
	statements := make([]iampolicy.Statement, len(scopes))
	repeats := map[string]int{}
	for i, scope := range scopes {
		statements[i] = *byScope[scope]
		sid := statements[i].Sid
		if repeats[sid]++; repeats[sid] > 1 {
			statements[i].Sid += strconv.Itoa(repeats[sid])
		}
	}
	return statements
}
