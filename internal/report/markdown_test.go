package report

import (
	"strings"
	"testing"

	"github.com/nodejoin/nodejoin/internal/plan"
)

func TestMarkdownProseKeepsTextAsText(t *testing.T) {
	for text, want := range map[string]string{
		`The role's "aws-auth" (row 2), é.`:  `The role's "aws-auth" (row 2), é.`,
		"ask @team about #12 :fire:":         "ask `@team` about `#12` `:fire`:",
		"[a](http://x.test) www.x.test":      "`[a](http://x.test`) `www.x.test`",
		"<img src=x> &lt; $a$ a|b":           "`<img` `src=x>` `&lt`; `$a$` `a|b`",
		"*a* _b_ ~~c~~ AmazonEKS_CNI_Policy": "`*a*` `_b_` `~~c~~` `AmazonEKS_CNI_Policy`",
		"run `nodejoin plan -f x`.":          "run `nodejoin plan -f x`.",
		"a`<b> c":                            "`` a`<b> `` c",
		"`a``<b>`":                           "``` `a``<b>` ```",
		"a\n# title\x1b":                     "`a\\n#` `title\\x1b`",
	} {
		if got := markdownProse(text); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestMarkdownFenceCannotBeClosedFromInside(t *testing.T) {
	got := markdownFence("diff", []string{"+ a\n```", "````"})
	if want := "`````diff\n+ a\\n```\n````\n`````\n\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	p := planOfWrites(plan.CreateSpotRole{})
	for range 1000 {
		p.Report(plan.Finding{Code: plan.NodeRoleNotMapped, Message: strings.Repeat("long ", 40), Snippet: "a command"})
	}
	p.Digest = "0123abcd"
	var out strings.Builder
	if err := Markdown(&out, []plan.Plan{p}); err != nil {
		t.Fatal(err)
	}
	text := out.String()
	if len(text) > 65536 || strings.Count(text, "```")%2 != 0 {
		t.Errorf("%d bytes, %d fences", len(text), strings.Count(text, "```"))
	}
	for _, want := range []string{"## nodejoin: 1000 errors, 1 change\n", "cut short", "`0123abcd`"} {
		if !strings.Contains(text, want) {
			t.Errorf("want %q", want)
		}
	}
}

func TestMarkdownGivesASoundClusterInAFleetOneLine(t *testing.T) {
	sound, blind := planOfWrites(), planOfWrites()
	blind.Cluster = "blind"
	blind.Report(plan.Finding{Code: plan.ReadFailed, Message: "denied", Fix: "retry"})
	var out strings.Builder
	if err := Markdown(&out, []plan.Plan{sound, blind}); err != nil {
		t.Fatal(err)
	}
	want := `## nodejoin: 1 unknown

- Cluster demo (us-west-2, 111122223333), policy default: no error, and nothing to change
- Cluster blind (us-west-2, 111122223333), policy default: 1 unknown

### Cluster blind (us-west-2, 111122223333), policy default

**1. unknown ReadFailed**: denied

- Fix: retry
`
	if out.String() != want {
		t.Errorf("got:\n%s", &out)
	}
}
