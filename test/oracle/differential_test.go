package oracle_test

import (
	"math/rand/v2"
	"testing"

	"github.com/nodejoin/nodejoin/internal/iampolicy"
	"github.com/nodejoin/nodejoin/test/oracle"
)

func start(t *testing.T) *oracle.Oracle {
	t.Helper()
	outside, err := oracle.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := outside.Close(); err != nil {
			t.Error(err)
		}
	})
	return outside
}

// ours gives nodejoin's decision in the outside evaluator's words.
func ours(t *testing.T, q oracle.Question) string {
	t.Helper()
	parse := func(text string) *iampolicy.Document {
		document, err := iampolicy.Parse("policy", text)
		if err != nil {
			t.Fatal(err)
		}
		return document
	}
	var id iampolicy.Identity
	for _, text := range q.Policies {
		id.Policies = append(id.Policies, parse(text))
	}
	if q.Boundary != "" {
		id.Boundary = parse(q.Boundary)
	}
	request := iampolicy.Request{Action: q.Action, Resource: q.Resource, Context: iampolicy.Context{iampolicy.Absent("*")}}
	for key, values := range q.Context {
		request.Context = append(request.Context, iampolicy.Is(key, values...))
	}
	return map[iampolicy.Decision]string{
		iampolicy.Allowed:          oracle.Allowed,
		iampolicy.ImplicitlyDenied: oracle.ImplicitlyDenied,
		iampolicy.OutsideBoundary:  oracle.ImplicitlyDenied,
		iampolicy.ExplicitlyDenied: oracle.ExplicitlyDenied,
		iampolicy.CannotTell:       "CannotTell",
	}[id.Evaluate(request).Decision]
}

func TestEvaluatorsAgree(t *testing.T) {
	const pairs = 5000
	outside, random := start(t), generator{rand.New(rand.NewPCG(5, 6))}
	seen := map[string]int{}
	for range pairs {
		q := random.question()
		answer, err := outside.Ask(q)
		if err != nil {
			t.Fatal(err)
		}
		seen[answer.Decision]++
		if got := ours(t, q); got != answer.Decision {
			t.Fatalf("ours %s, theirs %s: %+v", got, answer.Decision, q)
		}
	}
	t.Logf("%d pairs: %v", pairs, seen)
	for _, decision := range []string{oracle.Allowed, oracle.ImplicitlyDenied, oracle.ExplicitlyDenied} {
		if seen[decision] < pairs/10 {
			t.Errorf("only %d pairs are %s, too few to show agreement", seen[decision], decision)
		}
	}
}

// Each case names the page of the IAM User Guide that settles it.
func TestSettledDisagreements(t *testing.T) {
	const queue = "arn:aws:sqs:us-west-2:111122223333:demo"
	tests := map[string]struct{ statement, resource, want string }{
		"Condition operators: a date may be given in epoch time": {
			`"Resource":"*","Condition":{"DateEquals":{"aws:CurrentTime":"1767225600"}}`, queue, oracle.Allowed},
		"Condition operators: an address without a prefix length is a /32": {
			`"Resource":"*","Condition":{"NotIpAddress":{"aws:SourceIp":"192.0.2.7"}}`, queue, oracle.Allowed},
		"Variables and tags: an inverted operator matches a variable with no value": {
			`"Resource":"*","Condition":{"ForAllValues:StringNotEquals":{"aws:TagKeys":"${aws:PrincipalTag/none}"}}`, queue, oracle.Allowed},
		"Variables and tags: an entry of NotResource whose variable has no value matches nothing": {
			`"NotResource":"arn:aws:iam::111122223333:role/${aws:PrincipalTag/none}"`, caller, oracle.Allowed},
		"Resource: an action that takes no resource needs a star": {
			`"Resource":"arn:aws:sqs:*:*:other"`, "*", oracle.ImplicitlyDenied},
		"no page says whether IfExists or ForAnyValue wins on an absent key": {
			`"Resource":"*","Condition":{"ForAnyValue:StringEqualsIfExists":{"aws:CalledVia":"x"}}`, queue, "CannotTell"},
	}
	outside := start(t)
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			q := oracle.Question{
				Principal: caller, Action: "sqs:ListQueues", Resource: test.resource, Unchecked: true,
				Policies: []string{`{"Version":"2012-10-17","Statement":{"Effect":"Allow","Action":"sqs:*",` + test.statement + `}}`},
				Context:  map[string][]string{"aws:CurrentTime": {"2026-01-01T00:00:00Z"}, "aws:SourceIp": {"2001:db8::1"}, "aws:TagKeys": {"a"}},
			}
			if got := ours(t, q); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
			if answer, err := outside.Ask(q); err != nil || answer.Decision == test.want {
				t.Errorf("the outside evaluator gave %v, %v: if it now agrees, let the generator make this form", answer, err)
			}
		})
	}
}

func TestCheckedQuestions(t *testing.T) {
	outside := start(t)
	q := oracle.Question{Principal: caller, Action: "ec2:DescribeImages", Resource: "*"}
	for resource, want := range map[string]string{"*": oracle.Allowed, "arn:aws:ec2:*::image/*": oracle.ImplicitlyDenied} {
		q.Policies = []string{iampolicy.Render(iampolicy.Statement{Action: iampolicy.List{"ec2:*"}, Resource: iampolicy.List{resource}})}
		if answer, err := outside.Ask(q); err != nil || answer.Decision != want {
			t.Errorf("%s: got %v, %v, want %s", resource, answer, err, want)
		}
	}
	q.Action = "ec2:DescribeNothing"
	if _, err := outside.Ask(q); err == nil {
		t.Error("an action that AWS does not have was evaluated")
	}
}
