// Package install tests what is shipped beside the binary: manifests, chart, bundle, image and archives.
package install

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

func TestMain(m *testing.M) { sandbox.Main(m) }

const namespace = "nodejoin-system"

func path(parts ...string) string { return filepath.Join(sandbox.Root(), filepath.Join(parts...)) }

func read(t *testing.T, file string) string {
	t.Helper()
	return string(sandbox.Must(os.ReadFile(file))(t))
}

// output runs a command that must succeed, and gives its standard output.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var problems strings.Builder
	cmd.Stderr = &problems
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &problems)
	}
	return string(out)
}

func objectsOf(t *testing.T, manifests string) (objects []*unstructured.Unstructured) {
	t.Helper()
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(manifests), 4096)
	for {
		object := &unstructured.Unstructured{}
		switch err := decoder.Decode(&object.Object); {
		case errors.Is(err, io.EOF):
			return objects
		case err != nil:
			t.Fatal(err)
		case len(object.Object) > 0:
			objects = append(objects, object)
		}
	}
}

func typed[T any](t *testing.T, fields map[string]any) (value T) {
	t.Helper()
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &value); err != nil {
		t.Fatal(err)
	}
	return value
}
