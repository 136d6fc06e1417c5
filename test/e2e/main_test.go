//go:build e2e

// Package e2e lets Karpenter's real controller judge nodejoin's repairs. `make e2e` runs it.
package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/Masterminds/semver/v3"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

var (
	karpenterVersion = os.Getenv("KARPENTER_VERSION")
	karpenterDir     = filepath.Join(sandbox.Root(), ".tools", "karpenter", karpenterVersion)
)

func TestMain(m *testing.M) { sandbox.Main(m) }

func karpenterBefore(version string) bool {
	return semver.MustParse(karpenterVersion).LessThan(semver.MustParse(version))
}
