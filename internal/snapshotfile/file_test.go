package snapshotfile

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/nodejoin/nodejoin/internal/snapshot"
	"github.com/nodejoin/nodejoin/internal/snapshot/snapshottest"
)

func soundEntry() Entry { return Entry{Policy: snapshottest.Policy(), Snapshot: snapshottest.Sound()} }

func written(t testing.TB, entries ...Entry) string {
	t.Helper()
	var text strings.Builder
	if err := Write(&text, entries); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	entry := soundEntry()
	entry.KarpenterVersion = "1.15.0"
	entry.Policy.Annotations = map[string]string{"note": "hunter2"}
	entry.Snapshot.Caller = snapshot.Failed[string]("denied")
	text := written(t, entry)
	if strings.Contains(text, "hunter2") {
		t.Error("the policy's annotations were stored")
	}
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), strings.Replace(text, `"takenAt"`, `"later": 1, "takenAt"`, 1)} {
		read, err := Read(strings.NewReader(saved), "s.json")
		if err != nil {
			t.Fatal(err)
		}
		want, _ := json.Marshal(entry.Snapshot)
		if got, _ := json.Marshal(read[0].Snapshot); !bytes.Equal(got, want) || read[0].KarpenterVersion != "1.15.0" {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}

func TestABadFileIsRefusedWithItsCause(t *testing.T) {
	sound := written(t, soundEntry())
	edited := func(old, with string) string { return strings.Replace(sound, old, with, 1) }
	const head = `{"apiVersion": "nodejoin.io/v1alpha1", "kind": "Snapshot", "format": 1, "policies": `
	for name, test := range map[string]struct{ text, want string }{
		"empty":             {"", "not a whole snapshot"},
		"cut short":         {sound[:len(sound)/2], "not a whole snapshot"},
		"a report":          {`{"kind": "Report", "policies": []}`, "not a snapshot"},
		"a newer format":    {`{"kind": "Snapshot", "format": 2, "policies": {}}`, "use a newer nodejoin"},
		"no policy":         {head + "[]}", "holds 0 policies"},
		"a null entry":      {head + "[null]}", "needs both policy and snapshot"},
		"an invalid policy": {edited(`"clusterName": "demo"`, `"clusterName": "a b"`), "spec.clusterName"},
		"a wrong type":      {edited(`"publicAccess": true`, `"publicAccess": 1`), "publicAccess"},
		"a wrong version":   {edited(`"policy": {`, `"karpenterVersion": "x", "policy": {`), "not a Karpenter version"},
		"deep":              {strings.Repeat("[", 1<<20), "depth"},
		"a long list":       {head + "[" + strings.Repeat("{},", maxList) + "{}]}", "longer than the limit"},
		"too large":         {strings.Repeat(" ", MaxSize+1), "limit of 64 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Read(strings.NewReader(test.text), "s.json")
			if err == nil || !strings.HasPrefix(err.Error(), "s.json") || !strings.Contains(err.Error(), test.want) {
				t.Errorf("want s.json and %q, got %v", test.want, err)
			}
		})
	}
}

func TestNothingIsWrittenThatCannotBeRead(t *testing.T) {
	crowded := soundEntry()
	crowded.Snapshot.Kubernetes.Classes.Value = make([]snapshot.NodeClass, maxClasses+1)
	paired := soundEntry()
	paired.Snapshot.Kubernetes.Classes.Value = make([]snapshot.NodeClass, 1000)
	paired.Snapshot.Network.Subnets.Value = make([]snapshot.Subnet, 1000)
	for want, entries := range map[string][]Entry{
		"node classes, more than the limit": {crowded},
		"node classes times its subnets":    {paired},
		"more policies for one cluster":     slices.Repeat([]Entry{soundEntry()}, maxPeers+1),
	} {
		var out bytes.Buffer
		if err := Write(&out, entries); err == nil || !strings.Contains(err.Error(), want) || out.Len() > 0 {
			t.Errorf("want %q and no output, got %v and %d bytes", want, err, out.Len())
		}
	}
}

// Read passes over unknown keys, so a renamed field would silently drop what earlier releases stored.
func TestEveryKeyOfTheShippedSnapshotIsStillKnown(t *testing.T) {
	text, err := os.ReadFile("../../examples/broken-cluster.json")
	if err != nil {
		t.Fatal(err)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(new(file[Entry])); err != nil {
		t.Fatal(err)
	}
}
