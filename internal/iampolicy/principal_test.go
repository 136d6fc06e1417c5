package iampolicy

import "testing"

const role = "arn:aws:iam::111122223333:role/team/controller"

func TestAdmits(t *testing.T) {
	const provider = "arn:aws:iam::111122223333:oidc-provider/issuer/id/1"
	tests := map[string]struct {
		principal string
		caller    Principal
		want      Decision
	}{
		"a named service":               {`"Principal":{"Service":["eks.amazonaws.com","ec2.amazonaws.com"]}`, Principal{Service: "ec2.amazonaws.com"}, Allowed},
		"another service":               {`"Principal":{"Service":"eks.amazonaws.com"}`, Principal{Service: "ec2.amazonaws.com"}, ImplicitlyDenied},
		"the account is not a service":  {`"Principal":{"AWS":"111122223333"}`, Principal{Service: "ec2.amazonaws.com"}, ImplicitlyDenied},
		"everyone":                      {`"Principal":"*"`, Principal{Service: "ec2.amazonaws.com"}, Allowed},
		"a named provider":              {`"Principal":{"Federated":"` + provider + `"}`, Principal{Federated: provider}, Allowed},
		"another provider":              {`"Principal":{"Federated":"` + provider + `2"}`, Principal{Federated: provider}, ImplicitlyDenied},
		"a role through its account":    {`"Principal":{"AWS":"arn:aws:iam::111122223333:root"}`, Principal{AWS: role}, Allowed},
		"principals take no wildcards":  {`"Principal":{"AWS":"arn:aws:iam::111122223333:role/*"}`, Principal{AWS: role}, ImplicitlyDenied},
		"NotPrincipal covers the other": {`"NotPrincipal":{"AWS":"444455556666"}`, Principal{AWS: role}, Allowed},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			trust := mustParse(t, "trust", document(`{"Effect":"Allow","Action":"sts:AssumeRole",`+test.principal+`}`))
			if got := trust.Admits(test.caller, Request{Action: "sts:AssumeRole"}); got.Decision != test.want {
				t.Errorf("got %v (%v), want %v", got.Decision, got, test.want)
			}
		})
	}
}

func TestEvaluateOn(t *testing.T) {
	const own, foreign = "arn:aws:kms:us-west-2:111122223333:key/1", "arn:aws:kms:us-west-2:444455556666:key/1"
	const grant = `{"Effect":"Allow","Action":"kms:*","Resource":"*"}`
	names := func(effect, principal string) string {
		return `{"Effect":"` + effect + `","Action":"kms:*","Resource":"*","Principal":{"AWS":"` + principal + `"}}`
	}
	tests := map[string]struct {
		key, keyPolicy, identity string
		want                     Decision
		policy                   string
	}{
		"a key that names the role is enough":       {own, names("Allow", role), "", Allowed, "key"},
		"but not across accounts":                   {foreign, names("Allow", role), "", ImplicitlyDenied, ""},
		"a key that names the account needs both":   {own, names("Allow", "111122223333"), "", ImplicitlyDenied, ""},
		"and works with both":                       {own, names("Allow", "111122223333"), grant, Allowed, "own"},
		"a grant is useless without the key's word": {own, names("Allow", "444455556666"), grant, ImplicitlyDenied, "key"},
		"a Deny on the account hits the role":       {own, names("Allow", role) + "," + names("Deny", "111122223333"), grant, ExplicitlyDenied, "key"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			id := Identity{Policies: []*Document{mustParse(t, "own", document(test.identity))}}
			got := id.EvaluateOn(mustParse(t, "key", document(test.keyPolicy)), role, Request{Action: "kms:Decrypt", Resource: test.key})
			if got.Decision != test.want || got.Policy != test.policy {
				t.Errorf("got %v by %q, want %v by %q", got.Decision, got.Policy, test.want, test.policy)
			}
		})
	}
}
