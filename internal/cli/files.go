package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodejoin/nodejoin/internal/manifest"
)

// fileFlags is -f, as kubectl has it.
type fileFlags struct {
	paths     []string
	recursive bool
}

func (f *fileFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&f.paths, "filename", "f", nil, "`path` of a file or folder with policies, or - for standard input; repeatable")
	cmd.Flags().BoolVarP(&f.recursive, "recursive", "R", true, "read the folders inside a folder too")
}

func (f *fileFlags) given() bool { return len(f.paths) > 0 }

// load gives the files' policies, valid and with their defaults.
func (f *fileFlags) load(g *globals) (manifest.Set, error) {
	return manifest.Load(manifest.Options{Paths: f.paths, Recursive: f.recursive, Stdin: g.in})
}

func (f *fileFlags) noPolicy() error {
	where := slices.Clone(f.paths)
	if i := slices.Index(where, "-"); i >= 0 {
		where[i] = "standard input"
	}
	return fmt.Errorf("there is no NodeJoinPolicy in %s; `nodejoin init --cluster NAME` prints one", strings.Join(where, ", "))
}

// noArguments catches a file that is given without -f, which would otherwise mean the cluster's policies.
func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	return fmt.Errorf("%s takes only flags, and %q is none; see `%s --help`", cmd.Name(), args[0], cmd.CommandPath())
}
