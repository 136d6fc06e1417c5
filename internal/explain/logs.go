package explain

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/textfile"
)

// MaxLogMiB bounds a log.
const MaxLogMiB = 16

// Symptom stands for all the lines of a log that point to the same codes.
type Symptom struct {
	// Line is the first of them, and Number its place in the log, from 1.
	Line   string
	Number int
	Count  int
	// Entries has those first that account for more of the line.
	Entries []plan.Entry
}

// Logs gives a log's symptoms in order of appearance.
func Logs(log io.Reader) ([]Symptom, error) {
	text, err := readLog(log)
	if err != nil {
		return nil, err
	}
	signs := knownSigns()
	var symptoms []Symptom
	byCodes := map[string]int{}
	number := 0
	for line := range strings.Lines(text) {
		number++
		entries := signs.match(line)
		if len(entries) == 0 {
			continue
		}
		var codes string
		for _, entry := range entries {
			codes += string(entry.Code) + " "
		}
		if _, seen := byCodes[codes]; !seen {
			byCodes[codes] = len(symptoms)
			symptoms = append(symptoms, Symptom{Line: strings.TrimSpace(line), Number: number, Entries: entries})
		}
		symptoms[byCodes[codes]].Count++
	}
	return symptoms, nil
}

func readLog(log io.Reader) (string, error) {
	text, err := textfile.Read(log, "the log", MaxLogMiB<<20)
	switch {
	case err != nil:
		return "", fmt.Errorf("%w; give its end, as with `tail -n 5000`", err)
	case len(bytes.TrimSpace(text)) == 0:
		return "", errors.New("standard input is empty; give a code, or pipe a log in")
	}
	return string(text), nil
}

// sign is one of an entry's log lines, as the pieces that must occur in order.
type sign struct {
	entry  plan.Entry
	pieces []string
	length int
}

type signs []sign

// knownSigns has the longest first.
func knownSigns() signs {
	var all signs
	for _, entry := range plan.Entries() {
		for _, line := range entry.Logs {
			all = append(all, sign{entry, strings.Split(normalised(line), "…"), len(line)})
		}
	}
	slices.SortStableFunc(all, func(a, b sign) int { return cmp.Compare(b.length, a.length) })
	return all
}

// normalised drops what each layer of quoting adds, and the case, which releases change.
func normalised(line string) string { return strings.ToLower(strings.ReplaceAll(line, `\`, "")) }

func (all signs) match(line string) (entries []plan.Entry) {
	line = normalised(line)
	for i := range all {
		s := &all[i]
		if s.occursIn(line) && !slices.ContainsFunc(entries, func(e plan.Entry) bool { return e.Code == s.entry.Code }) {
			entries = append(entries, s.entry)
		}
	}
	return entries
}

func (s *sign) occursIn(line string) bool {
	for _, piece := range s.pieces {
		var found bool
		if _, line, found = strings.Cut(line, piece); !found {
			return false
		}
	}
	return true
}
