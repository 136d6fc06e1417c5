package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodejoin/nodejoin/internal/shell"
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
	if cmd.Flags().Lookup("filename") != nil {
		return fmt.Errorf("%s takes only flags; for a file, write -f %s", cmd.Name(), shell.Command(args[0]))
	}
	return fmt.Errorf("%s takes only flags, and %q is none; see `%s --help`", cmd.Name(), args[0], cmd.CommandPath())
}

// checkHelpTopic makes `help` with a word that is no command a wrong call.
func checkHelpTopic(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	help, _, err := root.Find([]string{"help"})
	cobra.CheckErr(err)
	help.Args = func(_ *cobra.Command, topic []string) error {
		_, _, err := root.Find(topic)
		return err
	}
}
