package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// terraformFile collects HCL that is yet to be formatted.
type terraformFile struct {
	text bytes.Buffer
	// addresses is keyed by what a resource stands for, so that two plans do not declare one thing twice.
	addresses map[string]string
	taken     map[string]bool
}

func (f *terraformFile) comment(text string, lead ...textSpan) {
	page := textPage{Style: Style{Width: 98}}
	page.wrap(textPlain, text, lead...)
	for line := range strings.Lines(page.b.String()) {
		f.text.WriteString("# " + line)
	}
}

func (f *terraformFile) paragraph(text string) {
	f.text.WriteString("\n")
	f.comment(text)
}

func (f *terraformFile) block(head string, attributes ...string) {
	fmt.Fprintf(&f.text, "%s {\n%s\n}\n", head, strings.Join(attributes, "\n"))
}

// address is empty for a thing that has no resource in the file.
func (f *terraformFile) address(kind, identity string) string { return f.addresses[kind+" "+identity] }

// claim gives a thing a label of its own, and false if it has one already.
func (f *terraformFile) claim(kind, identity, name string) (string, bool) {
	if f.address(kind, identity) != "" {
		return "", false
	}
	label := terraformLabel(name)
	for n := 2; f.taken[kind+"."+label]; n++ {
		label = fmt.Sprintf("%s_%d", terraformLabel(name), n)
	}
	f.taken[kind+"."+label], f.addresses[kind+" "+identity] = true, kind+"."+label
	return label, true
}

// resource reports whether it wrote one, which it does once for each identity.
func (c terraformCluster) resource(kind, identity, name, note string, attributes ...string) bool {
	label, isNew := c.claim(kind, identity, name)
	if isNew {
		c.paragraph(note)
		c.block(fmt.Sprintf("resource %q %q", kind, label), c.withProvider(attributes...)...)
	}
	return isNew
}

func (c terraformCluster) withProvider(attributes ...string) []string {
	if c.provider == "" {
		return attributes
	}
	return append([]string{"provider = " + c.provider, ""}, attributes...)
}

var notInLabel = regexp.MustCompile(`[^a-z0-9]+`)

func terraformLabel(name string) string {
	return strings.TrimSuffix(notInLabel.ReplaceAllString("nodejoin_"+strings.ToLower(name), "_"), "_")
}

// hclString also escapes ${ and %{, which would begin a template.
func hclString(text string) string {
	return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes())
}

// hclPolicy writes a document as an object, so that a reviewer can read it.
func hclPolicy(document string) (string, error) {
	var value any
	err := json.Unmarshal([]byte(document), &value)
	return "jsonencode(" + hclValue(value) + ")", err
}

// bareKey leaves out lower-case words, among which are HCL's keywords.
var bareKey = regexp.MustCompile(`^[A-Z][A-Za-z]*$`)

func hclValue(value any) string {
	var lines []string
	switch value := value.(type) {
	case string:
		return hclString(value)
	case []any:
		for _, item := range value {
			lines = append(lines, hclValue(item)+",\n")
		}
		return "[\n" + strings.Join(lines, "") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			name := key
			if !bareKey.MatchString(key) {
				name = hclString(key)
			}
			lines = append(lines, name+" = "+hclValue(value[key])+"\n")
		}
		return "{\n" + strings.Join(lines, "") + "}"
	}
	literal, _ := json.Marshal(value) // A number, a boolean or null, which HCL spells alike.
	return string(literal)
}

func hclFormatted(text string) string { return string(hclwrite.Format([]byte(text))) }
