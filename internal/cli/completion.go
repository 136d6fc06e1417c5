package cli

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"
)

var completionExamples = map[string]string{
	"bash":       "  source <(nodejoin completion bash)",
	"zsh":        "  source <(nodejoin completion zsh)",
	"fish":       "  nodejoin completion fish | source",
	"powershell": "  nodejoin completion powershell | Out-String | Invoke-Expression",
}

// addCompletion must come after the other commands. Nothing that it offers takes a call.
func addCompletion(root *cobra.Command, g *globals) {
	root.InitDefaultCompletionCmd()
	completion, _, err := root.Find([]string{"completion"})
	cobra.CheckErr(err)
	completion.Example = completionExamples["bash"]
	// A command that cannot run answers a misspelt shell with its help and exit code 0.
	completion.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	for _, shell := range completion.Commands() {
		shell.Example = completionExamples[shell.Name()]
	}
	cobra.CheckErr(root.RegisterFlagCompletionFunc("context", g.completeContext))
	completeWith[string](root, "profile")
	completeWith[string](root, "region")
}

func (g *globals) completeContext(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	config, err := g.kubeFlags().Load()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
}

// completeWith has the shell offer a flag's values, and no file names.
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
