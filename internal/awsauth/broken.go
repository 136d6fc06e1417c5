package awsauth

import (
	"regexp"
	"slices"
	"strings"

	"github.com/nodejoin/nodejoin/internal/arn"
)

// rowStart is a dash and a field's name. A group such as system:nodes has no space after its colon.
var rowStart = regexp.MustCompile(`(?m)^[ \t]*-\s+\w+:\s`)

// MayHideOtherMapping reports whether a key that does not parse might, once mended, give the role
// anything but a node's identity. It reads the rows that name the role one at a time.
func (m Map) MayHideOtherMapping(roleARN string, windows bool) bool {
	caller := strings.ToLower(arn.WithoutPath(roleARN))
	for _, problem := range m.Problems {
		text := m.data[problem.Key]
		for _, start := range slices.Backward(append([][]int{{0}}, rowStart.FindAllStringIndex(text, -1)...)) {
			piece := text[start[0]:]
			text = text[:start[0]]
			times := countWords(piece)[caller]
			if times == 0 {
				continue
			}
			alone := Parse(map[string]string{problem.Key: piece})
			row, _ := alone.Lookup(roleARN)
			if times > 1 || len(alone.Problems) > 0 || !row.IsNode() || len(row.ExtraGroups(windows)) > 0 {
				return true
			}
		}
	}
	return false
}

// countWords counts in lower case, whether or not a parser would read the word.
func countWords(text string) map[string]int {
	counts := map[string]int{}
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune(" \t\r\n\"',{}[]", r) }) {
		counts[word]++
	}
	return counts
}
