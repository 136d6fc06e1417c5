package infer

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"
)

const pageWidth = 80

// page writes YAML with comments. No text from the cluster can end a line or a scalar.
type page struct{ strings.Builder }

// line quotes each value as needed.
func (p *page) line(depth int, format string, values ...string) {
	quoted := make([]any, len(values))
	for i, value := range values {
		quoted[i] = scalar(value)
	}
	p.WriteString(strings.Repeat("  ", depth) + fmt.Sprintf(format, quoted...) + "\n")
}

// item is an element of a list of ids, or a comment that becomes one when its # is removed.
func (p *page) item(depth int, e entry) {
	text := "- id: " + scalar(e.id)
	if e.suggested {
		text = "# " + text
	}
	if e.about != "" {
		text += " # " + printable(e.about)
	}
	p.WriteString(strings.Repeat("  ", depth) + text + "\n")
}

func (p *page) comment(depth int, text string) {
	margin := strings.Repeat("  ", depth) + "#"
	line := margin
	for word := range strings.FieldsSeq(printable(text)) {
		if line != margin && len(line)+1+len(word) > pageWidth {
			p.WriteString(line + "\n")
			line = margin
		}
		line += " " + word
	}
	if line != margin {
		p.WriteString(line + "\n")
	}
}

var plainScalar = regexp.MustCompile(`^[A-Za-z][\w./@+=-]*$`)

// scalar asks the library whether a word such as "no" or "null" would stay a string.
func scalar(text string) string {
	if encoded, err := yaml.Marshal(text); err == nil && plainScalar.MatchString(text) && string(encoded) == text+"\n" {
		return text
	}
	return strconv.Quote(text)
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if strconv.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
