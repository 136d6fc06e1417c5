package cli

import "github.com/spf13/cobra"

// completeWith has the shell offer a flag's values.
func completeWith[T ~string](cmd *cobra.Command, flag string, values ...T) {
	// This fails only for a flag that does not exist.
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(texts(values), cobra.ShellCompDirectiveNoFileComp)))
}

func texts[T ~string](values []T) []string {
	all := make([]string, len(values))
	for i, v := range values {
		all[i] = string(v)
	}
	return all
}
