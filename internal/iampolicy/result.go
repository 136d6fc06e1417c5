package iampolicy

import "fmt"

// Decision is the outcome of an evaluation.
type Decision int

const (
	// CannotTell means that the outcome depends on something that is not known.
	CannotTell Decision = iota
	// Allowed means that the request passes, service control policies aside.
	Allowed
	// ImplicitlyDenied means that no statement allows the request.
	ImplicitlyDenied
	// ExplicitlyDenied means that a Deny applies, which no grant overrides.
	ExplicitlyDenied
	// OutsideBoundary means that the permissions boundary does not allow the
	// request, so no grant would help, whatever the identity policies say.
	OutsideBoundary
)

func (d Decision) String() string {
	return [...]string{"cannot tell", "allowed", "implicitly denied", "explicitly denied", "outside the boundary"}[d]
}

// Denied is true of the three certain refusals.
func (d Decision) Denied() bool { return d != Allowed && d != CannotTell }

// Result is a decision and its evidence.
type Result struct {
	Decision Decision
	// Policy and Statement name what decided: the Sid, or "#2" for the second
	// statement. After an implicit denial they name the statement that came
	// nearest to allowing the request, if any covers the action.
	Policy, Statement string
	// Reason is the part of that statement that fails or is in doubt, such as
	// `needs ec2:ResourceTag/Name StringLike "web-*", and the request has "db"`.
	Reason string
}

// String gives the evidence as a clause, to follow a colon in a message.
func (r Result) String() string {
	where := fmt.Sprintf("statement %s of %s", r.Statement, r.Policy)
	switch {
	case r.Decision == Allowed:
		return where + " allows it"
	case r.Decision == ExplicitlyDenied:
		return where + " denies it"
	case r.Decision == OutsideBoundary && r.Statement == "":
		return "the permissions boundary " + r.Policy + " does not allow it"
	case r.Decision == OutsideBoundary:
		return fmt.Sprintf("statement %s of the permissions boundary %s %s", r.Statement, r.Policy, r.Reason)
	case r.Statement == "":
		return "no statement allows it"
	}
	return where + " " + r.Reason
}
