package iampolicy

import (
	"strings"
	"testing"
)

const instance = "arn:aws:ec2:us-west-2:111122223333:instance/i-" + AnyID

func document(statements string) string {
	return `{"Version":"2012-10-17","Statement":[` + statements + `]}`
}

func mustParse(t *testing.T, name, text string) *Document {
	t.Helper()
	d, err := Parse(name, text)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func on(resource string) string {
	return `{"Effect":"Allow","Action":"ec2:*","Resource":"` + resource + `"}`
}

func when(condition string) string {
	return `{"Effect":"Allow","Action":"ec2:*","Resource":"*","Condition":{` + condition + `}}`
}

var terminate = Request{Action: "ec2:TerminateInstances", Resource: instance, Context: Context{
	Is("aws:ResourceTag/Name", "workers"), Is("aws:ResourceTag/pool", ""), Is("aws:ResourceTag/star", "*"),
	Is("aws:ResourceTag/node", "ip-"+AnyID), Absent("aws:ResourceTag/*"), Unknown("aws:ResourceTag/later"),
	Is("aws:TagKeys", "a", "b"), Is("aws:RequestedRegion", "us-west-2"), Is("ec2:Hops", "2"),
	Is("aws:CurrentTime", "2026-01-02T03:04:05Z"), Is("aws:SourceIp", "10.1.2.3"), Is("aws:SecureTransport", "true"),
	Is("aws:PrincipalArn", "arn:aws:iam::111122223333:role/a/b"),
}}

func TestEvaluate(t *testing.T) {
	all := on("*")
	denyIf := func(condition string) string { return all + "," + strings.Replace(when(condition), "Allow", "Deny", 1) }
	tests := map[string]struct {
		statements, boundary string
		want                 Decision
	}{
		"no statement is an implicit denial":       {"", "", ImplicitlyDenied},
		"actions ignore case":                      {`{"Effect":"Allow","Action":"EC2:terminate?nstances","Resource":"*"}`, "", Allowed},
		"NotAction allows what it does not name":   {`{"Effect":"Allow","NotAction":"iam:*","Resource":"*"}`, "", Allowed},
		"NotResource leaves out what it names":     {`{"Effect":"Allow","Action":"*","NotResource":"arn:aws:ec2:*:*:instance/*"}`, "", ImplicitlyDenied},
		"a Deny beats an Allow":                    {denyIf(""), "", ExplicitlyDenied},
		"a boundary grants nothing":                {"", all, ImplicitlyDenied},
		"a boundary limits":                        {all, on("arn:aws:ec2:*:*:volume/*"), OutsideBoundary},
		"a boundary that would stop a grant shows": {"", on("arn:aws:ec2:*:*:volume/*"), OutsideBoundary},
		"a Deny in the boundary is explicit":       {all, denyIf(""), ExplicitlyDenied},
		"a doubtful boundary is doubtful":          {all, when(`"Bool":{"aws:ViaAWSService":false}`), CannotTell},
		"resources keep their case":                {on("arn:aws:ec2:*:*:Instance/*"), "", ImplicitlyDenied},
		"another partition does not match":         {on("arn:aws-cn:ec2:*:*:instance/*"), "", ImplicitlyDenied},
		"a short ARN is completed":                 {on("arn:aws:ec2:us-west-2"), "", Allowed},
		"a star over a colon is in doubt":          {on("arn:aws:ec2:*:instance/*"), "", CannotTell},
		"one instance may be the next one":         {on("arn:aws:ec2:*:*:instance/i-0abc"), "", CannotTell},
		"an id cannot spell a word":                {on("arn:aws:ec2:*:*:instance/*web*"), "", ImplicitlyDenied},
		"key names ignore case":                    {when(`"StringEquals":{"AWS:resourcetag/name":"workers"}`), "", Allowed},
		"values keep their case":                   {when(`"StringEquals":{"aws:ResourceTag/Name":"Workers"}`), "", ImplicitlyDenied},
		"IgnoreCase ignores it":                    {when(`"StringEqualsIgnoreCase":{"aws:ResourceTag/Name":"Workers"}`), "", Allowed},
		"StringEquals has no wildcards":            {when(`"StringEquals":{"aws:ResourceTag/Name":"w*"}`), "", ImplicitlyDenied},
		"a star matches an empty value":            {when(`"StringLike":{"aws:ResourceTag/pool":"*"}`), "", Allowed},
		"a question mark does not":                 {when(`"StringLike":{"aws:ResourceTag/pool":"?*"}`), "", ImplicitlyDenied},
		"an absent key fails a positive operator":  {when(`"StringLike":{"aws:ResourceTag/x":"*"}`), "", ImplicitlyDenied},
		"an absent key passes a negated one":       {when(`"StringNotLike":{"aws:ResourceTag/x":"*"}`), "", Allowed},
		"IfExists makes a Deny apply":              {denyIf(`"StringEqualsIfExists":{"aws:ResourceTag/x":"y"}`), "", ExplicitlyDenied},
		"a negated operator needs every value off": {when(`"StringNotEquals":{"aws:ResourceTag/Name":["a","workers"]}`), "", ImplicitlyDenied},
		"Null sees an empty value as present":      {when(`"Null":{"aws:ResourceTag/pool":false,"aws:ResourceTag/x":"true"}`), "", Allowed},
		"ForAllValues needs each value":            {when(`"ForAllValues:StringEquals":{"aws:TagKeys":["a"]}`), "", ImplicitlyDenied},
		"ForAllValues passes an absent key":        {when(`"ForAllValues:StringEquals":{"aws:ResourceTag/x":["a"]}`), "", Allowed},
		"ForAnyValue needs one value":              {when(`"ForAnyValue:StringNotEquals":{"aws:TagKeys":["a"]}`), "", Allowed},
		"ForAnyValue fails an absent key":          {when(`"ForAnyValue:StringNotEquals":{"aws:ResourceTag/x":["a"]}`), "", ImplicitlyDenied},
		"a plain operator on a set is in doubt":    {when(`"StringEquals":{"aws:TagKeys":"a"}`), "", CannotTell},
		"numbers, dates and addresses compare":     {when(`"NumericLessThanEquals":{"ec2:Hops":2},"DateLessThan":{"aws:CurrentTime":"2027-01-01"},"IpAddress":{"aws:SourceIp":"10.0.0.0/8"},"Bool":{"aws:SecureTransport":true}`), "", Allowed},
		"ArnEquals has wildcards":                  {when(`"ArnEquals":{"aws:PrincipalArn":"arn:aws:iam::*:role/*"}`), "", Allowed},
		"an unknown key leaves an Allow in doubt":  {when(`"StringEquals":{"aws:SourceVpc":"vpc-1"}`), "", CannotTell},
		"an unknown key leaves a Deny in doubt":    {denyIf(`"StringEquals":{"aws:ResourceTag/later":"x"}`), "", CannotTell},
		"a failing condition settles the doubt":    {when(`"StringEquals":{"aws:SourceVpc":"vpc-1","aws:ResourceTag/Name":"x"}`), "", ImplicitlyDenied},
		"a sure Allow beats a doubtful one":        {when(`"StringEquals":{"aws:SourceVpc":"vpc-1"}`) + "," + all, "", Allowed},
		"an unknown operator is in doubt":          {when(`"StringSoundsLike":{"aws:ResourceTag/Name":"x"}`), "", CannotTell},
		"a partly known value can match surely":    {when(`"StringLike":{"aws:ResourceTag/node":"ip-*"}`), "", Allowed},
		"a variable is filled in":                  {on("arn:aws:ec2:${aws:RequestedRegion}:*:instance/*"), "", Allowed},
		"a variable's default is used":             {when(`"StringEquals":{"aws:ResourceTag/Name":"${aws:ResourceTag/x, 'workers'}"}`), "", Allowed},
		"an absent variable matches nothing":       {when(`"StringEquals":{"aws:ResourceTag/pool":"${aws:ResourceTag/x}"}`), "", ImplicitlyDenied},
		"an unknown variable is in doubt":          {when(`"StringEquals":{"aws:ResourceTag/Name":"w${aws:userid}"}`), "", CannotTell},
		"a variable's value is no wildcard":        {when(`"StringLike":{"aws:ResourceTag/Name":"${aws:ResourceTag/star}"}`), "", ImplicitlyDenied},
		"an escaped star is a star":                {when(`"StringLike":{"aws:ResourceTag/star":"` + Escape("*") + `"}`), "", Allowed},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			id := Identity{Policies: []*Document{mustParse(t, "p", document(test.statements))}}
			if test.boundary != "" {
				id.Boundary = mustParse(t, "b", document(test.boundary))
			}
			if got := id.Evaluate(terminate); got.Decision != test.want {
				t.Errorf("got %v (%v), want %v", got.Decision, got, test.want)
			}
		})
	}
}

func TestOldVersionHasNoVariables(t *testing.T) {
	d := mustParse(t, "p", `{"Statement":`+when(`"StringEquals":{"aws:ResourceTag/Name":"${aws:ResourceTag/Name}"}`)+`}`)
	if got := (Identity{Policies: []*Document{d}}).Evaluate(terminate); got.Decision != ImplicitlyDenied {
		t.Errorf("got %v", got.Decision)
	}
}

func TestDenialNamesTheNearestStatement(t *testing.T) {
	d := mustParse(t, "addons", document(on("arn:aws:ec2:*:*:volume/*")+","+
		when(`"StringEquals":{"aws:ResourceTag/a":"1","aws:ResourceTag/b":"2"}`)+","+
		when(`"StringLike":{"aws:ResourceTag/Name":"*karpenter*"}`)))
	want := `statement #3 of addons needs aws:ResourceTag/Name StringLike "*karpenter*", and the request has "workers"`
	if got := (Identity{Policies: []*Document{d}}).Evaluate(terminate).String(); got != want {
		t.Errorf("got %s", got)
	}
}

func TestParseNamesTheFault(t *testing.T) {
	for text, want := range map[string]string{
		``:     "not a policy document",
		`null`: "no Statement",
		document(`{"Effect":"allow","Action":"*","Resource":"*"}`): `Effect is "allow"`,
		document(`{"Sid":"A","Effect":"Allow","Resource":"*"}`):    "statement A: it needs exactly one of Action",
		document(`{"Effect":"Allow","Action":"*"}`):                "neither a Resource nor a Principal",
		document(`{"Effect":"Allow","Actions":"*"}`):               `"Actions"`,
		document(when(`"Bool":{"k":null}`)):                        "condition on k has no value",
		strings.Repeat(" ", maxDocumentBytes+1):                    "at most 131072",
	} {
		if _, err := Parse("p", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %s", text, err, want)
		}
	}
}
