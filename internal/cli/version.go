package cli

import (
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/nodejoin/nodejoin/internal/karpenter"
)

// version is set by the release build's linker flags.
var version string

// currentVersion falls back on what the go command recorded, as after `go install`.
func currentVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func newVersionCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version, and the newest Karpenter that it knows",
		Example: "  nodejoin version",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintf(g.out, "nodejoin %s\nknows Karpenter up to %s\n", currentVersion(), karpenter.Newest)
			return err
		},
	}
}
