package iampolicy

import (
	"slices"
	"strings"
)

// Identity is the policies of one role.
type Identity struct {
	Policies []*Document
	Boundary *Document // nil if the role has none
}

// Evaluate decides a request as IAM does within one account: a Deny wins, and
// otherwise an identity policy and the boundary must both allow it.
func (id Identity) Evaluate(request Request) Result {
	q := newQuery(request, nil)
	return id.bound(q, q.scan(id.Policies...))
}

// bound applies the boundary to what the other policies say.
func (id Identity) bound(q query, granted verdict) Result {
	limit := verdict{allow: match{truth: yes}}
	if id.Boundary != nil {
		limit = q.scan(id.Boundary)
	}
	deny := granted.deny.or(limit.deny)
	switch {
	case deny.truth == yes:
		return q.result(ExplicitlyDenied, deny)
	case limit.allow.truth == no:
		limit.allow.document = id.Boundary
		return q.result(OutsideBoundary, limit.allow)
	case granted.allow.truth == no:
		return q.result(ImplicitlyDenied, granted.allow)
	case deny.truth == maybe:
		return q.result(CannotTell, deny)
	case granted.allow.truth == maybe:
		return q.result(CannotTell, granted.allow)
	case limit.allow.truth == maybe:
		return q.result(CannotTell, limit.allow)
	}
	return q.result(Allowed, granted.allow)
}

type query struct {
	Request
	action string // in lower case
	// names tells whether a statement is about the caller. It is nil for identity policies.
	names func(*statement) truth
}

func newQuery(request Request, names func(*statement) truth) query {
	return query{Request: request, action: strings.ToLower(request.Action), names: names}
}

// verdict is the best Allow and the best Deny among some statements.
type verdict struct{ allow, deny match }

// match is how far one statement applies.
type match struct {
	truth     truth
	distance  int // how much of it fails
	document  *Document
	statement *statement
}

func (m match) or(other match) match {
	if other.statement != nil && (m.statement == nil || other.truth > m.truth || other.truth == m.truth && other.distance < m.distance) {
		return other
	}
	return m
}

func (q query) scan(documents ...*Document) verdict {
	var v verdict
	for _, document := range documents {
		for i := range document.statements {
			s := &document.statements[i]
			best := &v.allow
			if s.deny {
				best = &v.deny
			}
			if best.truth == yes || s.notAction == slices.ContainsFunc(s.actions, func(p pattern) bool { return p.always(q.action) }) {
				continue
			}
			m := q.apply(s)
			m.document = document
			*best = best.or(m)
		}
	}
	return v
}

// apply checks a statement that covers the action.
func (q query) apply(s *statement) match {
	const elsewhere = 1 << 20 // further than any number of failing conditions
	m := match{statement: s, truth: min(q.principal(s), q.resource(s))}
	if m.truth == no {
		m.distance = elsewhere
		return m
	}
	for i := range s.conditions {
		holds := s.conditions[i].holds(q.Context)
		if holds == no {
			m.distance++
		}
		m.truth = min(m.truth, holds)
	}
	return m
}

func (q query) principal(s *statement) truth {
	if q.names == nil {
		return yes
	}
	return q.names(s)
}

func (q query) resource(s *statement) truth {
	if s.principal != nil && s.resources == nil {
		return yes // a trust policy is about its own role
	}
	matched := no
	for _, resource := range s.resources {
		if matched = max(matched, resource.match(q.Resource, q.Context, pattern.matchResource)); matched == yes {
			break
		}
	}
	return matched.negatedIf(s.notResource)
}

func (q query) result(decision Decision, m match) Result {
	r := Result{Decision: decision}
	if m.document != nil {
		r.Policy = m.document.name
	}
	if m.statement == nil {
		return r
	}
	r.Statement = m.statement.label
	if m.truth != yes {
		r.Reason = q.reason(m.statement, m.truth)
	}
	return r
}

// reason names the first part of a statement that has the given truth.
func (q query) reason(s *statement, t truth) string {
	switch {
	case q.principal(s) == t:
		return "is for " + describePrincipal(s)
	case q.resource(s) == t && s.notResource:
		return "leaves out " + quoteTemplates(s.resources)
	case q.resource(s) == t && s.deny:
		return "denies it on " + quoteTemplates(s.resources)
	case q.resource(s) == t:
		return "covers only " + quoteTemplates(s.resources)
	}
	for i := range s.conditions {
		if c := &s.conditions[i]; c.holds(q.Context) == t {
			if s.deny {
				return "denies it if " + c.explain(q.Context)
			}
			return "needs " + c.explain(q.Context)
		}
	}
	return ""
}
