package cli

import (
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
