package awsauth

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// source finds places in the text of mapRoles. Encoding its tree again would be simpler, but that
// respells other people's rows and drops whatever follows the first document.
type source struct {
	text    string
	newline string
	// root is the first document's value, and nil if there is none.
	root *yaml.Node
	// lines holds the offset at which each line begins.
	lines []int
}

const byteOrderMark = "\uFEFF"

var (
	lineBreak = regexp.MustCompile("\r\n|[\r\n\u0085\u2028\u2029]")
	// preamble is what may stand between a node's position and its content: anchor, tag, comments.
	preamble = regexp.MustCompile(`^(?:[&!]\S*|\s|#[^\r\n]*)*`)
)

func newSource(text string) source {
	s := source{text: text, newline: "\n", lines: []int{len(text) - len(strings.TrimPrefix(text, byteOrderMark))}}
	if strings.Contains(text, "\r\n") {
		s.newline = "\r\n"
	}
	for _, found := range lineBreak.FindAllStringIndex(text, -1) {
		s.lines = append(s.lines, found[1])
	}
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) == nil && len(document.Content) > 0 {
		s.root = document.Content[0]
	}
	return s
}

func (s source) offset(node *yaml.Node) int {
	if node.Line > len(s.lines) {
		return len(s.text)
	}
	at := s.lines[node.Line-1]
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(s.text[at:])
		at += size
	}
	return at
}

func (s source) contentOffset(node *yaml.Node) int {
	at := s.offset(node)
	return at + len(preamble.FindString(s.text[at:]))
}

// indentAt is the spaces that put the start of another line in the same column.
func (s source) indentAt(at int) string {
	before := s.text[strings.LastIndexAny(s.text[:at], "\r\n")+1 : at]
	return strings.Repeat(" ", utf8.RuneCountInString(strings.TrimPrefix(before, byteOrderMark)))
}

// blockListEnd is the start of the line after the last item of the list whose first dash is at start.
func (s source) blockListEnd(start int) int {
	column, end := len(s.indentAt(start)), start
	for i, from := range s.lines {
		to := len(s.text)
		if i+1 < len(s.lines) {
			to = s.lines[i+1]
		}
		line := s.text[from:to]
		words, indent := strings.Fields(line), len(line)-len(strings.TrimLeft(line, " "))
		switch {
		case to <= start || len(words) == 0:
		case from <= start, indent > column, indent == column && words[0] == "-":
			end = to
		case !strings.HasPrefix(words[0], "#"):
			return end
		}
	}
	return end
}

// flowToken is a comment, a quoted scalar, a plain word or one mark.
var flowToken = regexp.MustCompile(`#[^\r\n]*|"(?:[^"\\]|\\[\s\S])*"|'[^']*'|[^\s\[\]{},:][^\s\[\]{},]*|\S`)

// flowListEnd is the offset after the last token inside the list whose bracket is at start.
func (s source) flowListEnd(start int) int {
	depth, end := 0, start
	for _, token := range flowToken.FindAllStringIndex(s.text[start:], -1) {
		switch s.text[start+token[0]] {
		case '#':
			continue
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
		if depth == 0 {
			break
		}
		end = start + token[1]
	}
	return end
}

func (s source) replace(from, to int, text string) string { return s.text[:from] + text + s.text[to:] }

// insertLines puts whole lines at an offset, and first ends the line there if it is open.
func (s source) insertLines(at int, indent string, lines []string) string {
	text := indent + strings.Join(lines, s.newline+indent) + s.newline
	if at > 0 && !strings.HasSuffix(s.text[:at], "\n") {
		text = s.newline + text
	}
	return s.replace(at, at, text)
}
