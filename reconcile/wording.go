package reconcile

import "github.com/nodejoin/nodejoin/internal/words"

// someNames keeps a long list out of a sentence.
func someNames(names []string) string { return words.Few(names, 3) }

// prefixedLines marks each line of a change's Diff.
func prefixedLines(mark string, lines ...string) []string {
	var marked []string
	for _, line := range lines {
		marked = append(marked, mark+line)
	}
	return marked
}
