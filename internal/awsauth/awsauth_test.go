package awsauth

import (
	"strings"
	"testing"
)

func TestNearMissesSayWhyARowDoesNotCount(t *testing.T) {
	for want, data := range map[string]map[string]string{
		"a path never matches":       {MapRoles: strings.Replace(ours, role, pathed, 1)},
		"an instance profile":        {MapRoles: strings.Replace(ours, ":role/", ":instance-profile/", 1)},
		"is not this role's ARN":     {MapRoles: strings.Replace(ours, "111122223333", "999999999999", 1)},
		"after the list's end":       {MapRoles: "[]\n" + ours},
		"a row that lacks its dash":  {MapRoles: ours + strings.Replace(admin, "-", " ", 1)},
		"row 2 of mapRoles wins":     {MapRoles: ours + asAdmin},
		"mapAccounts lets the accou": {MapAccounts: "- 111122223333"},
	} {
		if got := Parse(data).NearMisses(pathed); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("got %q, want one line with %q", got, want)
		}
	}
	if got := Parse(map[string]string{MapRoles: admin + ours}).NearMisses(role); got != nil {
		t.Errorf("a sound map gave %q", got)
	}
}

func TestMayHideOtherMapping(t *testing.T) {
	const bad = "- rolearn: other\n  username: {{SessionName}}\n"
	for name, c := range map[string]struct {
		data map[string]string
		want bool
	}{
		"a map that parses hides nothing":   {map[string]string{MapRoles: asAdmin}, false},
		"the role is not named":             {map[string]string{MapRoles: admin + bad}, false},
		"a node row before the bad one":     {map[string]string{MapRoles: ours + bad}, false},
		"a node row after it, CRLF":         {map[string]string{MapRoles: crlf(indented(bad + ours))}, false},
		"a person's row":                    {map[string]string{MapRoles: ours + bad + asAdmin}, true},
		"a person's row under mapUsers":     {map[string]string{MapRoles: ours, MapUsers: asUser(asAdmin + bad)}, true},
		"a node row with a group more":      {map[string]string{MapRoles: ours + "    - ops\n" + bad}, true},
		"the role's own row is the bad one": {map[string]string{MapRoles: strings.Replace(bad, "other", role, 1)}, true},
		"JSON, which has no rows to part":   {map[string]string{MapRoles: "[" + oursJSON}, true},
	} {
		if got := Parse(c.data).MayHideOtherMapping(pathed, false); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
