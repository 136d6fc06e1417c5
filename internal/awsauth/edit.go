package awsauth

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The methods in this file propose edits, best first. The caller proves one of them right.

func (s source) withLastRow(row Row) []string {
	lines := row.Lines()
	atEnd := s.insertLines(len(s.text), "", lines)
	switch {
	case slices.Contains([]string{"", "``", `""`, "''"}, strings.TrimSpace(s.text)):
		return []string{source{newline: s.newline}.insertLines(0, "", lines)}
	case s.root == nil:
		return []string{atEnd}
	case s.root.Kind != yaml.SequenceNode:
		return append(s.replacingNull(row), atEnd)
	}
	start := s.contentOffset(s.root)
	if s.root.Style&yaml.FlowStyle == 0 {
		indent := s.indentAt(start)
		return []string{s.insertLines(s.blockListEnd(start), indent, lines), s.insertLines(len(s.text), indent, lines)}
	}
	var edits []string
	if strings.HasPrefix(s.text[start:], "[]") {
		// The scripts that people run later append to a block list.
		edits = append(edits, s.replace(start, start+len("[]"), strings.Join(lines, s.newline+s.indentAt(start))))
	}
	return append(edits, s.appendToFlowList(s.root, row.inline()))
}

// replacingNull fills a document that is null, in so many words or by holding nothing.
func (s source) replacingNull(row Row) []string {
	start := s.offset(s.root)
	end := min(s.contentOffset(s.root)+len(s.root.Value), len(s.text))
	if s.root.Value == "" {
		return []string{s.insertLines(start, "", row.Lines())}
	}
	return []string{
		s.replace(start, end, strings.Join(row.Lines(), s.newline+s.indentAt(start))),
		s.replace(start, end, "["+row.inline()+"]"),
	}
}

// withFirstRow does not depend on finding where the list ends.
func (s source) withFirstRow(row Row) []string {
	if s.root == nil || s.root.Kind != yaml.SequenceNode {
		return nil
	}
	start := s.contentOffset(s.root)
	if s.root.Style&yaml.FlowStyle != 0 {
		inside := min(start+len("["), len(s.text))
		return []string{s.replace(inside, inside, row.inline()+", ")}
	}
	next := s.newline + s.indentAt(start)
	return []string{s.replace(start, start, strings.Join(row.Lines(), next)+next)}
}

func (s source) withGroups(index int, groups []string) []string {
	if s.root == nil || index >= len(s.root.Content) || s.root.Content[index].Kind != yaml.MappingNode {
		return nil
	}
	row := s.root.Content[index]
	var edits []string
	for field := range slices.Chunk(row.Content, 2) {
		if strings.EqualFold(field[0].Value, "groups") {
			edits = s.withItems(field[1], groups)
			if edits == nil {
				return nil
			}
		}
	}
	if edits != nil || len(row.Content) == 0 {
		return edits
	}
	lastKey := s.offset(row.Content[len(row.Content)-2])
	field := `"groups": [` + quotedList(groups) + "], "
	if row.Style&yaml.FlowStyle == 0 {
		field = "groups: [" + quotedList(groups) + "]" + s.newline + s.indentAt(lastKey)
	}
	return []string{s.replace(lastKey, lastKey, field)}
}

func (s source) withItems(list *yaml.Node, items []string) []string {
	if list.Kind != yaml.SequenceNode {
		return nil
	}
	if list.Style&yaml.FlowStyle != 0 {
		return []string{s.appendToFlowList(list, quotedList(items))}
	}
	var lines []string
	for _, item := range items {
		lines = append(lines, "- "+scalar(item))
	}
	start := s.contentOffset(list)
	return []string{s.insertLines(s.blockListEnd(start), s.indentAt(start), lines)}
}

func (s source) appendToFlowList(list *yaml.Node, items string) string {
	end := s.flowListEnd(s.contentOffset(list))
	if len(list.Content) == 0 {
		return s.replace(end, end, items)
	}
	gap := " "
	if first := list.Content[0]; first.Line > list.Line {
		gap = s.newline + s.indentAt(s.offset(first))
	}
	if !strings.HasSuffix(s.text[:end], ",") {
		gap = "," + gap
	}
	return s.replace(end, end, gap+items)
}
