package iampolicy

import (
	"slices"
	"strings"

	"github.com/micahhausler/aws-iam-policy/policy"

	"github.com/nodejoin/nodejoin/internal/arn"
)

// Principal is a caller as a trust policy or a key policy sees it. Set one field.
type Principal struct {
	Service   string // such as ec2.amazonaws.com
	Federated string // the ARN of an identity provider
	AWS       string // the ARN of a role, with its path
}

// Admits decides a request by this trust or key policy alone. That is the
// whole decision for a service or a federated caller. For a role, a statement
// that names only its account counts too: see Identity.EvaluateOn.
func (d *Document) Admits(caller Principal, request Request) Result {
	q := newQuery(request, func(s *statement) truth { return caller.namedBy(s, true) })
	return Identity{}.bound(q, q.scan(d))
}

// EvaluateOn decides a role's request on a resource whose own policy must
// consent: a KMS key, or a role to assume. Within one account, a statement that
// names the role is enough. Otherwise the role's own policies must allow it too.
func (id Identity) EvaluateOn(resource *Document, roleARN string, request Request) Result {
	caller := Principal{AWS: roleARN}
	consent := resource.Admits(caller, request)
	own := newQuery(request, nil)
	granted := own.scan(id.Policies...)
	if arn.Account(roleARN) == arn.Account(request.Resource) {
		direct := newQuery(request, func(s *statement) truth { return caller.namedBy(s, false) }).scan(resource)
		if direct.allow.truth > granted.allow.truth {
			granted.allow = direct.allow
		}
	}
	result := id.bound(own, granted)
	switch {
	case result.Decision == ExplicitlyDenied || consent.Decision == Allowed:
		return result
	case consent.Decision == CannotTell && result.Decision.Denied():
		return result
	}
	consent.Policy = resource.name
	return consent
}

func (p Principal) namedBy(s *statement, byAccount bool) truth {
	if s.principal == nil {
		return no
	}
	if s.notPrincipal && p.AWS != "" {
		// NotPrincipal exempts a role only together with its account and its session, whose name is not known.
		if p.listedIn(s.principal, true) {
			return maybe
		}
		return yes
	}
	return truthOf(p.listedIn(s.principal, byAccount)).negatedIf(s.notPrincipal)
}

func (p Principal) listedIn(list *policy.Principal, byAccount bool) bool {
	if slices.Contains(list.Kinds(), policy.PrincipalKindAll) || slices.Contains(values(list.AWS()), "*") {
		return true
	}
	switch {
	case p.Service != "":
		return slices.Contains(values(list.Service()), p.Service)
	case p.Federated != "":
		return slices.Contains(values(list.Federated()), p.Federated)
	}
	own := arn.Account(p.AWS)
	return slices.ContainsFunc(values(list.AWS()), func(named string) bool {
		return named == p.AWS || byAccount && (named == own || strings.HasSuffix(named, ":iam::"+own+":root"))
	})
}

func describePrincipal(s *statement) string {
	if s.principal == nil {
		return "no principal"
	}
	named := quote(slices.Concat(values(s.principal.Service()), values(s.principal.Federated()), values(s.principal.AWS())))
	if s.notPrincipal {
		return "every principal but " + named
	}
	return named
}

// AllowsAWSPrincipals reports whether some Allow names an account, a user or a role.
func (d *Document) AllowsAWSPrincipals() bool { return d.allowsAny((*policy.Principal).AWS) }

// AllowsFederatedPrincipals reports whether some Allow names an identity provider.
func (d *Document) AllowsFederatedPrincipals() bool {
	return d.allowsAny((*policy.Principal).Federated)
}

func (d *Document) allowsAny(ofKind func(*policy.Principal) *policy.StringOrSlice) bool {
	return slices.ContainsFunc(d.statements, func(s statement) bool {
		return !s.deny && s.principal != nil && len(values(ofKind(s.principal))) > 0
	})
}
