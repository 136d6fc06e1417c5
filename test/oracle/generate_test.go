package oracle_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"

	"github.com/nodejoin/nodejoin/test/oracle"
)

const caller = "arn:aws:iam::111122223333:role/controller"

var targets = [][2]string{
	{"ec2:TerminateInstances", "arn:aws:ec2:us-west-2:111122223333:instance/i-0abc"},
	{"ec2:CreateTags", "arn:aws:ec2:us-west-2:111122223333:volume/vol-1"},
	{"ec2:RunInstances", "arn:aws:ec2:us-west-2::image/ami-1"},
	{"iam:PassRole", "arn:aws:iam::111122223333:role/team/Node"},
	{"sqs:ReceiveMessage", "arn:aws-cn:sqs:cn-north-1:111122223333:demo"},
	{"logs:PutLogEvents", "arn:aws:logs:us-west-2:111122223333:log-group:demo:log-stream:a"},
}

// family is a kind of condition key, with operators and values that suit it.
type family struct{ keys, operators, wanted, actual []string }

func words(text string) []string { return strings.Split(text, "|") }

var (
	stringOperators = words("StringEquals|StringNotEquals|StringEqualsIgnoreCase|StringNotEqualsIgnoreCase|StringLike|StringNotLike")
	stringValues    = words("demo|Demo|d*|de?o|*|?*||a.b|${aws:PrincipalTag/unit}|${aws:PrincipalTag/none, 'demo'}|${*}")
	families        = []family{
		{words("aws:ResourceTag/Name|aws:RequestTag/a.b/c|aws:PrincipalTag/team"), stringOperators, stringValues, words("demo|Demo|axb|a.b|Node|")},
		{words("aws:TagKeys"), stringOperators, stringValues, words("demo|Demo|a.b|other")},
		{words("aws:MultiFactorAuthAge"), words("NumericEquals|NumericNotEquals|NumericLessThan|NumericLessThanEquals|NumericGreaterThan|NumericGreaterThanEquals"), words("1|2|10|2.5"), words("1|2|10")},
		{words("aws:CurrentTime"), words("DateEquals|DateNotEquals|DateLessThan|DateLessThanEquals|DateGreaterThan|DateGreaterThanEquals"), words("2026-01-01T00:00:00Z|2026-06-01T02:00:00+02:00"), words("2026-01-01T00:00:00Z|2026-06-01T00:00:00Z|2027-01-01T00:00:00Z")},
		{words("aws:SecureTransport"), words("Bool"), words("true|false"), words("true|false")},
		{words("aws:SourceIp"), words("IpAddress|NotIpAddress"), words("10.0.0.0/8|192.0.2.7/32|2001:db8::/32"), words("10.1.2.3|192.0.2.7|2001:db8::1")},
		{words("aws:SourceArn"), words("ArnEquals|ArnLike|ArnNotEquals|ArnNotLike"), words("arn:aws:eks:*:*:cluster/demo|arn:*:eks:us-west-2:111122223333:*|arn:aws:eks:*:*:cluster/${aws:PrincipalTag/unit}"), words("arn:aws:eks:us-west-2:111122223333:cluster/demo|arn:aws:eks:eu-west-1:111122223333:cluster/Demo")},
	}
)

// generator leaves out the forms that TestSettledDisagreements covers.
type generator struct{ *rand.Rand }

func (g generator) one(of []string) string { return of[g.IntN(len(of))] }

func (g generator) some(of []string) []string {
	picked := make([]string, 1+g.IntN(2))
	for i := range picked {
		picked[i] = g.one(of)
	}
	return picked
}

func (g generator) question() oracle.Question {
	target := targets[g.IntN(len(targets))]
	q := oracle.Question{Principal: caller, Action: target[0], Resource: target[1], Context: map[string][]string{}, Unchecked: true}
	q.Context["aws:PrincipalTag/unit"] = []string{g.one(words("demo|Node|a.b"))}
	for _, f := range families {
		for _, key := range f.keys {
			switch {
			case g.IntN(4) == 0:
			case key == "aws:TagKeys":
				q.Context[key] = g.some(f.actual)
			default:
				q.Context[key] = []string{g.one(f.actual)}
			}
		}
	}
	for range 1 + g.IntN(2) {
		q.Policies = append(q.Policies, g.document(q))
	}
	if g.IntN(4) == 0 {
		q.Boundary = g.document(q)
	}
	return q
}

func (g generator) document(q oracle.Question) string {
	service, name, _ := strings.Cut(q.Action, ":")
	actions := []string{q.Action, q.Action, strings.ToUpper(q.Action), "*", service + ":*", service + ":" + name[:4] + "*", service + ":?" + name[1:], "s3:Get*"}
	resources := append(words("*|*|*|arn:aws:ec2:*:*:instance/*|arn:aws:ec2:us-west-2:111122223333:*|arn:*:*:*:*:*|arn:aws:ec2:*::image/ami-?|arn:aws:iam::*:role/*Node|"+
		"arn:aws:iam::111122223333:role/team/node|arn:aws:iam::111122223333:role/team/${aws:PrincipalTag/unit}|arn:aws:logs:*:*:log-group:*"), q.Resource)
	var statements []map[string]any
	for range 1 + g.IntN(2) {
		statements = append(statements, map[string]any{
			"Effect": g.one(words("Allow|Allow|Allow|Deny")),
			g.one(words("Action|Action|Action|Action|NotAction")):           g.some(actions),
			g.one(words("Resource|Resource|Resource|Resource|NotResource")): g.some(resources),
			"Condition": g.conditions(),
		})
	}
	text, _ := json.Marshal(map[string]any{"Version": "2012-10-17", "Statement": statements})
	return string(text)
}

func (g generator) conditions() map[string]map[string][]string {
	block := map[string]map[string][]string{}
	for range g.IntN(3) {
		f := families[g.IntN(len(families))]
		key, operator, wanted := g.one(f.keys), g.one(f.operators)+g.one(words("||IfExists")), g.some(f.wanted)
		switch {
		case g.IntN(10) == 0:
			operator, wanted = "Null", []string{g.one(words("true|false"))}
		case key == "aws:TagKeys":
			operator = g.one([]string{"ForAllValues:" + operator, "ForAnyValue:" + strings.TrimSuffix(operator, "IfExists")})
		case f.operators[0] == "StringEquals" && !strings.Contains(operator, "Not") && g.IntN(4) == 0:
			wanted = append(wanted, "${aws:PrincipalTag/none}")
		}
		block[operator] = map[string][]string{g.one([]string{key, strings.ToLower(key)}): wanted}
	}
	return block
}
