package snapshotfile

import (
	"bytes"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nodejoin/nodejoin/internal/engine"
	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/report"
)

const mutationSeeds = 1000

var hostileValues = []any{
	nil, true, false, -1, 0, 1 << 31, "", " ", "*", "/", "arn:", "arn:aws:iam::1:role/", "found", "absent", "failed",
	"{", "null", `{"Statement": [null, {}]}`, `{"Statement": {"Effect": "Allow", "Action": "*", "Resource": "${"}}`,
	"- rolearn: [", "0.0.0.0/0", "::/0", "10.0.0.0/99", "0.5.0", "0.32.1", "99999999999.0.0", "CONFIG_MAP", "Custom",
	"\x1b[2J\r\n\u009b\u202e", strings.Repeat("*a", 2000), []any{}, []any{nil}, []any{map[string]any{}}, map[string]any{},
}

// FuzzMutations damages whole snapshots in ways that mostly still decode, so that planning sees them too.
func FuzzMutations(f *testing.F) {
	originals := [][]byte{[]byte(written(f, soundEntry()))}
	examples, _ := filepath.Glob("../../examples/*.json")
	for _, path := range examples {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		originals = append(originals, text)
	}
	for seed := range uint64(mutationSeeds) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 0))
		var tree any
		if err := json.Unmarshal(originals[random.IntN(len(originals))], &tree); err != nil {
			t.Fatal(err)
		}
		mutate(tree, random)
		text, _ := json.Marshal(tree)
		readAndReport(t, text)
	})
}

func FuzzBytes(f *testing.F) {
	f.Add([]byte(written(f, soundEntry())))
	f.Add([]byte(`{"kind": "Snapshot", "format": 1, "policies": [{"policy": {}, "snapshot": {}}]}`))
	f.Fuzz(readAndReport)
}

func readAndReport(t *testing.T, text []byte) {
	entries, err := Read(bytes.NewReader(text), "s.json")
	if err != nil {
		return
	}
	var plans []plan.Plan
	for _, entry := range entries {
		plans = append(plans, engine.Judge(engine.Input{Policy: entry.Policy}, entry.Snapshot).Plan)
	}
	var out strings.Builder
	if err := report.Text(&out, plans, report.Style{}, "next"); err != nil || strings.ContainsAny(out.String(), "\x1b\r\u009b\u202e") {
		t.Fatalf("want a harmless report, got %v\n%q", err, out.String())
	}
}

// place is one value in a tree of JSON.
type place struct {
	value any
	set   func(any)
}

func places(tree any) (all []place) {
	switch tree := tree.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(tree)) {
			all = append(append(all, place{tree[key], func(v any) { tree[key] = v }}), places(tree[key])...)
		}
	case []any:
		for i := range tree {
			all = append(append(all, place{tree[i], func(v any) { tree[i] = v }}), places(tree[i])...)
		}
	}
	return all
}

func mutate(tree any, random *rand.Rand) {
	all := places(tree)
	for range 1 + random.IntN(6) {
		at, with := all[random.IntN(len(all))], hostileValues[random.IntN(len(hostileValues))]
		// A value from elsewhere in the file makes false references and repeated ids.
		if borrowed, isText := all[random.IntN(len(all))].value.(string); isText && random.IntN(3) == 0 {
			with = borrowed
		}
		_, wasText := at.value.(string)
		if _, isText := with.(string); wasText != isText && random.IntN(8) > 0 {
			with = nil
		}
		at.set(with)
	}
}
