package awsauth

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/aws-iam-authenticator/pkg/config"
)

// effective is the authenticator's own table: the last row for each ARN.
func effective(t *testing.T, text string) map[string]config.RoleMapping {
	t.Helper()
	rows, err := roleMappings(text)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	table := map[string]config.RoleMapping{}
	for _, row := range rows {
		table[row.Key()] = row
	}
	return table
}

func checkEdit(t *testing.T, before, after string, windows bool) {
	t.Helper()
	old, now := effective(t, before), effective(t, after)
	for _, group := range slices.Concat(old[role].Groups, NodeRow(role, windows).Groups) {
		if now[role].Username != NodeUsername || !slices.Contains(now[role].Groups, group) {
			t.Fatalf("the role is not a node in %s:\n%s", group, after)
		}
	}
	if was, mapped := old[role]; mapped && was.Username != NodeUsername {
		t.Fatalf("a mapping was overridden in:\n%s", before)
	}
	delete(old, role)
	delete(now, role)
	if !reflect.DeepEqual(old, now) {
		t.Fatalf("other mappings changed from:\n%s\nto:\n%s", before, after)
	}
	if _, changed, err := EnsureNodeRow(map[string]string{MapRoles: after}, role, windows); changed || err != nil {
		t.Fatalf("a second edit gave changed = %v, err = %v for:\n%s", changed, err, after)
	}
}

func isOneInsertion(before, after string) bool {
	common := 0
	for common < len(before) && common < len(after) && before[common] == after[common] {
		common++
	}
	return len(after) >= len(before) && strings.HasSuffix(after, before[common:])
}

func pick(r *rand.Rand, options ...string) string { return options[r.IntN(len(options))] }

func randomRow(r *rand.Rand, i int, flow bool) string {
	roleARN := fmt.Sprintf("arn:aws:iam::111122223333:role/r%d", r.IntN(4))
	username := pick(r, "admin", "é ] # ,", "- x", NodeUsername)
	if r.IntN(4) == 0 {
		roleARN, username = pick(r, role, role, strings.ToUpper(role), pathed), NodeUsername
	}
	groups := []string{GroupNodes, "dev", GroupBootstrappers, "it's"}[r.IntN(2):][:r.IntN(4)]
	if flow {
		text, _ := json.Marshal(config.RoleMapping{RoleARN: roleARN, Username: username, Groups: groups})
		return string(text)
	}
	list := " [" + quotedList(groups) + "]"
	if dash := pick(r, "", "\n  - ", "\n      - "); dash != "" && len(groups) > 0 {
		list = dash + strings.Join(groups, pick(r, "", " # why", "\n# note")+dash)
	}
	fields := []string{pick(r, "rolearn: ", "roleARN: ") + roleARN, "username: " + quoted(username), fmt.Sprintf("groups: &g%d%s", i, list)}
	if i > 0 && r.IntN(4) == 0 {
		fields[2] = fmt.Sprintf("x: &g%d []\n  %s", i, pick(r, "groups: *g0", "<<: {groups: *g0}", "groups:", "y: 1"))
	}
	r.Shuffle(len(fields), func(a, b int) { fields[a], fields[b] = fields[b], fields[a] })
	return pick(r, "- ", "-\n  ", "# row\n- ", "\n- ") + strings.Join(fields, "\n  ") + "\n"
}

func randomMapRoles(r *rand.Rand) string {
	flow := r.IntN(3) == 0
	rows := make([]string, 1+r.IntN(5))
	for i := range rows {
		rows[i] = randomRow(r, i, flow)
	}
	text := strings.Join(rows, "")
	if flow {
		gap := pick(r, "", " ", "\n  ", " # c ]\n ")
		text = "[" + gap + strings.Join(rows, ","+gap) + pick(r, "", ",", "\n") + "]\n"
	}
	if r.IntN(3) == 0 {
		text = indented(text)
	}
	text = pick(r, "", "", "---\n", "# head\n\n", "--- !!seq\n", "\uFEFF") + text + pick(r, "", "", "# tail", "...\n", "---\n"+asAdmin, "\n\n")
	if r.IntN(4) == 0 {
		text = strings.TrimSuffix(text, "\n")
	}
	if r.IntN(4) == 0 {
		text = crlf(text)
	}
	return text
}

func TestEveryStyleIsEditedByOneInsertion(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		before, windows := randomMapRoles(r), r.IntN(2) == 0
		after, _, err := EnsureNodeRow(map[string]string{MapRoles: before}, role, windows)
		if err != nil {
			t.Fatalf("%v for:\n%s", err, before)
		}
		checkEdit(t, before, after, windows)
		if !isOneInsertion(before, after) {
			t.Fatalf("text was lost from:\n%s\nin:\n%s", before, after)
		}
	}
}

// checkAnyText holds for every text: it is refused, or left alone, or edited with nothing lost.
func checkAnyText(t *testing.T, before string, windows bool) (parses, refused bool) {
	t.Helper()
	data := map[string]string{MapRoles: before, MapUsers: asUser(admin), MapAccounts: "- 000011112222"}
	given := maps.Clone(data)
	parsed := Parse(data)
	parsed.NearMisses(role)
	parsed.MayHideOtherMapping(role, windows)
	after, changed, err := EnsureNodeRow(data, role, windows)
	switch {
	case !maps.Equal(data, given):
		t.Fatalf("the caller's keys were changed for:\n%s", before)
	case changed && len(parsed.Problems) > 0:
		t.Fatalf("a map that does not parse was edited:\n%s", before)
	case changed:
		checkEdit(t, before, after, windows)
		if !isOneInsertion(before, after) && (len(effective(t, before)) > 0 || !onlyFillsEmptiness(before, after)) {
			t.Fatalf("text was lost from:\n%q\nin:\n%q", before, after)
		}
	}
	row, mapped := parsed.Lookup(role)
	return len(parsed.Problems) == 0 && (!mapped || row.IsNode()), err != nil
}

// onlyFillsEmptiness reports whether all that is gone is one way of writing an empty list.
func onlyFillsEmptiness(before, after string) bool {
	if strings.Trim(strings.TrimSpace(before), "`\"'") == "" {
		return true
	}
	for _, found := range regexp.MustCompile(`\[\]|~|(?i:null)`).FindAllStringIndex(before, -1) {
		if strings.HasPrefix(after, before[:found[0]]) && strings.HasSuffix(after, before[found[1]:]) {
			return true
		}
	}
	return false
}

// mutated damages a text as a hurried edit would, which reaches styles that randomMapRoles never writes.
func mutated(r *rand.Rand, text string) string {
	for range 1 + r.IntN(3) {
		at := r.IntN(len(text) + 1)
		if r.IntN(2) == 0 {
			at = strings.LastIndex(text[:at], "\n") + 1
		}
		piece := pick(r, "", " ", "\t", "\n", "\r", "#", "# c\n", "- ", "-\n", "? ", ": ", "|\n    ", ">-\n    ", "|+\n    x\n\n", "[", "]", "[]\n", "{", "}", ",",
			"'", `"`, "&a ", "*g0", "!!str ", "~", "---\n", "...\n", "\u2028", "\u00a0", "é")
		text = text[:at] + piece + text[min(at+r.IntN(2)*r.IntN(12), len(text)):]
	}
	return text
}

func TestNoTextLosesAnything(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	var texts []string
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		texts = append(texts, edits[name].before)
	}
	editable, refused := 0, 0
	for range 3000 {
		text := mutated(r, pick(r, randomMapRoles(r), pick(r, texts...)))
		// The authenticator also takes some texts that are not YAML, by ignoring their end. Those may be refused.
		if parses, wasRefused := checkAnyText(t, text, r.IntN(2) == 0); parses && yaml.Unmarshal([]byte(text), new(any)) == nil {
			editable++
			if wasRefused {
				refused++
				t.Logf("refused: %q", text)
			}
		}
	}
	// Refusing everything would lose nothing either.
	if editable < 500 || refused*100 > editable {
		t.Errorf("%d of %d texts that parse were refused", refused, editable)
	}
}

func FuzzEnsureNodeRow(f *testing.F) {
	for _, c := range edits {
		f.Add(c.before, c.windows)
	}
	r := rand.New(rand.NewPCG(3, 4))
	for range 20 {
		f.Add(randomMapRoles(r), false)
	}
	f.Fuzz(func(t *testing.T, before string, windows bool) { checkAnyText(t, before, windows) })
}
