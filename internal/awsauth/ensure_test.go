package awsauth

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	role     = "arn:aws:iam::111122223333:role/nodes"
	pathed   = "arn:aws:iam::111122223333:role/team/nodes"
	nodeHead = "- rolearn: " + role + "\n  username: system:node:{{EC2PrivateDNSName}}\n"
	ours     = nodeHead + "  groups:\n    - system:bootstrappers\n    - system:nodes\n"
	oursJSON = `{"rolearn": "` + role + `", "username": "system:node:{{EC2PrivateDNSName}}", "groups": ["system:bootstrappers", "system:nodes"]}`
	admin    = "- rolearn: arn:aws:iam::111122223333:role/admin # on call\n  username: admin\n  groups: [system:masters]\n"
	adminMap = `{"rolearn":"arn:aws:iam::111122223333:role/admin","username":"a]'#","groups":["system:masters"]}`
	asAdmin  = "- rolearn: " + role + "\n  username: ci\n  groups: [system:masters]\n"
)

func indented(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n  ") + "\n"
}

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func asUser(rows string) string { return strings.ReplaceAll(rows, "rolearn", "userarn") }

var edits = map[string]struct {
	before, after string
	windows       bool
}{
	"a blank key gets a list":             {before: " \n", after: ours},
	"a pair of quotes is blank":           {before: `""`, after: ours},
	"a pair of backticks is blank":        {before: "``\n", after: ours},
	"an empty flow list becomes a block":  {before: "[] # none\n", after: strings.TrimSuffix(ours, "\n") + " # none\n"},
	"null becomes a list":                 {before: "# none\nnull\n", after: "# none\n" + ours},
	"comments alone are kept":             {before: "# none", after: "# none\n" + ours},
	"an empty document is filled":         {before: "---\n", after: "---\n" + ours},
	"an empty first document is filled":   {before: "---\n---\n" + admin, after: "---\n" + ours + "---\n" + admin},
	"a block list is appended to":         {before: "# people\n" + admin + "\n# end\n", after: "# people\n" + admin + ours + "\n# end\n"},
	"an open last line is ended":          {before: strings.TrimSuffix(admin, "\n"), after: admin + ours},
	"an indented list keeps its indent":   {before: indented(admin), after: indented(admin + ours)},
	"CRLF stays CRLF":                     {before: crlf(admin), after: crlf(admin + ours)},
	"a byte-order mark stays":             {before: "\uFEFF" + admin, after: "\uFEFF" + admin + ours},
	"the row goes in the first document":  {before: admin + "---\n" + asAdmin, after: admin + ours + "---\n" + asAdmin},
	"JSON stays JSON":                     {before: "[" + adminMap + "]", after: "[" + adminMap + ", " + oursJSON + "]"},
	"JSON on several lines keeps to them": {before: "[\n  " + adminMap + "\n]\n", after: "[\n  " + adminMap + ",\n  " + oursJSON + "\n]\n"},
	"a trailing comma is not doubled":     {before: "[" + adminMap + ", # a ]\n]", after: "[" + adminMap + ", " + oursJSON + " # a ]\n]"},
	"rows ignored after [] stay ignored":  {before: "[]\n" + asAdmin, after: "[" + oursJSON + "]\n" + asAdmin},
	"rows ignored after an indented list stay ignored": {
		before: indented(admin) + asAdmin, after: indented(admin+ours) + asAdmin,
	},
	"a row with the path is left beside the new one": {
		before: strings.Replace(ours, role, pathed, 1), after: strings.Replace(ours, role, pathed, 1) + ours,
	},
	"a last value that a new line would change puts the row first": {
		before: "- rolearn: other\n  username: |\n    open", after: ours + "- rolearn: other\n  username: |\n    open",
	},
	"a Windows row gets its group": {before: "", after: ours + "    - eks:kube-proxy-windows\n", windows: true},
	"a missing group joins a block list": {
		before: ours + admin, after: ours + "    - eks:kube-proxy-windows\n" + admin, windows: true,
	},
	"a missing group joins a list that is level with its key": {
		before: "- groups:\n  - system:nodes\n  rolearn: " + role + "\n  username: " + NodeUsername + "\n",
		after:  "- groups:\n  - system:nodes\n  - system:bootstrappers\n  rolearn: " + role + "\n  username: " + NodeUsername + "\n",
	},
	"a missing group joins a flow list": {
		before: nodeHead + "  Groups: [mine, system:nodes] # é\n", after: nodeHead + `  Groups: [mine, system:nodes, "system:bootstrappers"] # é` + "\n",
	},
	"a row with no groups gets them": {
		before: nodeHead, after: strings.Replace(nodeHead, "  username", `  groups: ["system:bootstrappers", "system:nodes"]`+"\n  username", 1),
	},
	"of two rows the last is mended": {
		before: ours + ours, after: ours + ours + "    - eks:kube-proxy-windows\n", windows: true,
	},
	"groups that another row shares are not widened": {
		before: nodeHead + "  groups: &g [system:bootstrappers]\n- {rolearn: other, groups: *g}\n",
		after:  nodeHead + "  groups: &g [system:bootstrappers]\n- {rolearn: other, groups: *g}\n" + ours,
	},
}

func TestEnsureNodeRowKeepsTheTextAroundItsEdit(t *testing.T) {
	for name, c := range edits {
		t.Run(name, func(t *testing.T) {
			got, changed, err := EnsureNodeRow(map[string]string{MapRoles: c.before}, pathed, c.windows)
			if err != nil || !changed {
				t.Fatalf("changed = %v, err = %v", changed, err)
			}
			if diff := cmp.Diff(c.after, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestEnsureNodeRowFollowsWhatWins(t *testing.T) {
	for name, c := range map[string]struct {
		data map[string]string
		// want is the new text, or empty for no change.
		want, refusal string
	}{
		"no ConfigMap":                            {data: nil, want: ours},
		"a working row":                           {data: map[string]string{MapRoles: admin + ours}},
		"a working row in another case":           {data: map[string]string{MapRoles: strings.Replace(ours, "role/nodes", "role/NODES", 1)}},
		"a working row after another mapping":     {data: map[string]string{MapRoles: asAdmin + ours}},
		"a working row under mapUsers":            {data: map[string]string{MapUsers: asUser(ours)}},
		"a working row beats mapUsers":            {data: map[string]string{MapRoles: ours, MapUsers: asUser(asAdmin)}},
		"a working row beside a broken key":       {data: map[string]string{MapRoles: ours, MapUsers: "- ["}},
		"the account's mapping is not the role's": {data: map[string]string{MapAccounts: "- 111122223333"}, want: ours},
		"a node row under mapUsers keeps its own groups": {
			data: map[string]string{MapUsers: asUser(nodeHead) + "  groups: [system:bootstrappers, 'yes']"},
			want: nodeHead + "  groups:\n    - system:bootstrappers\n    - \"yes\"\n    - system:nodes\n",
		},
		"a later row that maps the role as a person": {data: map[string]string{MapRoles: ours + asAdmin}, refusal: `row 2 of mapRoles maps ` + role + ` as user "ci"`},
		"a person's row under mapUsers":              {data: map[string]string{MapUsers: asUser(asAdmin)}, refusal: "row 1 of mapUsers"},
		"users that differ in case may each win": {
			data: map[string]string{MapUsers: asUser(strings.Replace(asAdmin, "nodes", "Nodes", 1) + ours)}, refusal: "row 1 of mapUsers",
		},
		"a syntax error":          {data: map[string]string{MapRoles: admin + " - x: [\n"}, refusal: "mapRoles does not parse: yaml: line"},
		"a map instead of a list": {data: map[string]string{MapRoles: "rolearn: x"}, refusal: "mapRoles does not parse"},
		"a row with no ARN":       {data: map[string]string{MapRoles: "- username: x"}, refusal: "rolearn"},
		"a broken mapUsers":       {data: map[string]string{MapRoles: admin, MapUsers: "- ["}, refusal: "mapUsers does not parse"},
	} {
		t.Run(name, func(t *testing.T) {
			got, changed, err := EnsureNodeRow(c.data, role, false)
			switch {
			case c.refusal != "":
				if err == nil || changed || !strings.Contains(err.Error(), c.refusal) {
					t.Errorf("changed = %v, err = %v; want a refusal with %q", changed, err, c.refusal)
				}
			case err != nil:
				t.Error(err)
			case c.want == "" && (changed || got != c.data[MapRoles]):
				t.Errorf("it was changed to:\n%s", got)
			case c.want != "" && (!changed || got != c.want):
				t.Errorf("changed = %v (-want +got):\n%s", changed, cmp.Diff(c.want, got))
			}
		})
	}
}
