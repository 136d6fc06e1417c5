package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// wrapHelp keeps every command's list of flags within 80 columns.
func wrapHelp(root *cobra.Command) {
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages", ".FlagUsagesWrapped 80"))
}

// noArguments catches a file that is given without -f, which would otherwise mean the cluster's policies.
func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	return fmt.Errorf("%s takes only flags, and %q is none; see `%s --help`", cmd.Name(), args[0], cmd.CommandPath())
}
