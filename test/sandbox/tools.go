package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

// Root returns the folder that holds the project's go.mod.
var Root = sync.OnceValue(func() string {
	start, _ := os.Getwd()
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	return start
})

// Tool returns the path of a program that `make tools` installs, and fails the test if it is missing.
func Tool(t T, name string) string {
	t.Helper()
	return Must(findTool(name))(t)
}

func findTool(name string) (string, error) {
	path := filepath.Join(Root(), ".tools", "env", "bin", name)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%s is not installed: run `make tools` in %s", name, Root())
	}
	return path, nil
}

// PublishedPolicy returns a controller policy as another project published it, such as "eksctl-0.167.0".
// These are not part of the project: found is false unless ../shared/policies lies beside the checkout.
func PublishedPolicy(t T, name string) (document string, found bool) {
	t.Helper()
	dir := filepath.Join(Root(), "..", "shared", "policies")
	if _, err := os.Stat(dir); err != nil {
		return "", false
	}
	return string(Must(os.ReadFile(filepath.Join(dir, name+".json")))(t)), true
}
