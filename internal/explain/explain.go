// Package explain finds the codes that a name, or the lines of a log, point to.
package explain

//go:generate go run ../../hack/findings-docs ../../docs/findings.md

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodejoin/nodejoin/internal/plan"
)

// Code looks a code up, in any case. Its error names the codes that come close.
func Code(name string) (plan.Entry, error) {
	wanted := strings.ToLower(name)
	var nearest []string
	longest := 4 // Any shorter piece in common says nothing.
	for _, entry := range plan.Entries() {
		code := strings.ToLower(string(entry.Code))
		if code == wanted {
			return entry, nil
		}
		switch shared := longestCommonPiece(code, wanted); {
		case shared > longest:
			nearest, longest = []string{string(entry.Code)}, shared
		case shared == longest:
			nearest = append(nearest, string(entry.Code))
		}
	}
	if len(nearest) == 0 {
		return plan.Entry{}, fmt.Errorf("there is no code %q; `nodejoin explain --list` prints them all", name)
	}
	slices.Sort(nearest)
	return plan.Entry{}, fmt.Errorf("there is no code %q; the nearest: %s", name, strings.Join(nearest, ", "))
}

func longestCommonPiece(code, text string) (length int) {
	for start := range code {
		for start+length < len(code) && strings.Contains(text, code[start:start+length+1]) {
			length++
		}
	}
	return length
}
