package permissions

import (
	"strings"
	"testing"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/internal/iampolicy"
	"github.com/nodejoin/nodejoin/internal/plan"
)

func printed(scope Scope) string {
	return strings.Join(Documents(Request{Scopes: []Scope{scope}, Writes: plan.Permits}, iampolicy.MaxInlineSize), "")
}

func TestAGlobKeepsItsAccount(t *testing.T) {
	place, globs := Place{Region: "us-west-2", Cluster: "demo"}, []string{role + "nodes-*"}
	if text := printed(ForGuards(place, globs, nil)); !strings.Contains(text, globs[0]) || strings.Contains(text, "::*:role") {
		t.Errorf("want the glob's account in %s", text)
	}
	place.Account = "444455556666"
	if text := printed(ForGuards(place, globs, nil)); strings.Contains(text, "nodes-") {
		t.Errorf("another account's glob was moved to this one: %s", text)
	}
}

func TestThePolicyHoldsOnlyWhatIAMAccepts(t *testing.T) {
	spec := v1alpha1.NodeJoinPolicySpec{ClusterName: "demo", Region: "us-west-2", Discovery: &v1alpha1.Discovery{
		Tags: map[string]string{"team": "東京"}, Subnets: []v1alpha1.SubnetTerm{{ID: "subnet-0a"}},
	}}
	if text := printed(ForPolicy(spec, Place{}, nil, []string{"*"})); strings.Contains(text, "東") || !strings.Contains(text, "ec2:CreateTags") {
		t.Errorf("want the tag's key without its value: %s", text)
	}
}
