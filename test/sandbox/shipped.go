package sandbox

import (
	"os/exec"
	"path/filepath"
	"strings"
)

// OwnRole is the role that UseLeastPolicy has nodejoin run as.
const OwnRole = "nodejoin"

// UseLeastPolicy has AWS allow nodejoin only what `nodejoin permissions` prints with these arguments.
func (c *Cluster) UseLeastPolicy(args ...string) {
	c.t.Helper()
	printed := c.Run(append([]string{"permissions", "--account", c.Account}, args...)...)
	if printed.Exit != 0 {
		c.t.Fatalf("want a policy\n%s", printed)
	}
	c.AccessKey = c.Cloud.EnforcedKey(c.RoleARN(OwnRole), printed.Stdout)
}

// Kustomize renders a folder, given from the project's root or in full.
func Kustomize(t T, dir string) string {
	t.Helper()
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(Root(), dir)
	}
	var problems strings.Builder
	build := exec.CommandContext(t.Context(), Tool(t, "kustomize"), "build", dir)
	build.Stderr = &problems
	manifests, err := build.Output()
	if err != nil || problems.Len() > 0 {
		t.Fatalf("kustomize build %s: %v\n%s", dir, err, &problems)
	}
	return string(manifests)
}
