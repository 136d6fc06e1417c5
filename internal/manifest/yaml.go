package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// parseYAML gives the documents before the first syntax error, which a stream of JSON objects also has.
func parseYAML(text []byte) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return documents, err
		}
		documents = append(documents, document.Content...)
	}
}

// holdsObjects is false for a file such as a chart's values, which only mentions our kinds.
func holdsObjects(documents []*yaml.Node) bool {
	return slices.ContainsFunc(documents, func(document *yaml.Node) bool {
		return slices.ContainsFunc(document.Content, func(n *yaml.Node) bool {
			return strings.EqualFold(n.Value, "kind") || strings.EqualFold(n.Value, "apiVersion")
		})
	})
}

// checkYAML refuses what the builder lets pass: a key given twice, of which it would keep only the
// last; a garbled value, which could end up in a tag; and aliases that grow a file past the limit.
func checkYAML(documents []*yaml.Node) error {
	sizes := map[*yaml.Node]int{}
	if expandedSize(&yaml.Node{Content: documents}, sizes) > MaxFileSize {
		return fmt.Errorf("its aliases make it larger than the limit of %d MiB", MaxFileSize>>20)
	}
	for _, document := range documents {
		if mentionsOurs(document) {
			if err := checkNode(document); err != nil {
				return err
			}
		}
	}
	return nil
}

func expandedSize(n *yaml.Node, anchored map[*yaml.Node]int) int {
	if n.Alias != nil {
		return anchored[n.Alias]
	}
	size := 1 + len(n.Value)
	for _, child := range n.Content {
		size = min(size+expandedSize(child, anchored), MaxFileSize+1)
	}
	if n.Anchor != "" {
		anchored[n] = size
	}
	return size
}

func mentionsOurs(n *yaml.Node) bool {
	return ours.MatchString(n.Value) || slices.ContainsFunc(n.Content, mentionsOurs)
}

func checkNode(n *yaml.Node) error {
	if strings.ContainsRune(n.Value, utf8.RuneError) {
		return fmt.Errorf("line %d: a value is not UTF-8; save the file as UTF-8", n.Line)
	}
	if n.Kind == yaml.MappingNode {
		lines := map[string]int{}
		for pair := range slices.Chunk(n.Content, 2) {
			key := pair[0]
			if first, taken := lines[key.Value]; taken && key.Value != "<<" {
				return fmt.Errorf("line %d: the key %q is already on line %d; merge the two, or part documents with ---", key.Line, key.Value, first)
			}
			lines[key.Value] = key.Line
		}
	}
	for _, child := range n.Content {
		if err := checkNode(child); err != nil {
			return err
		}
	}
	return nil
}
