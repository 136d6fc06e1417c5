package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// choice is a flag that takes one of a few words. The first is its default.
type choice struct {
	value string
	words []string
}

func (c *choice) register(cmd *cobra.Command, name, shorthand, usage string, words ...string) {
	c.value, c.words = words[0], words
	cmd.Flags().VarP(c, name, shorthand, usage+": "+strings.Join(words, ", "))
	completeWith(cmd, name, words...)
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return "word" }

func (c *choice) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("it must be one of %s", strings.Join(c.words, ", "))
	}
	c.value = word
	return nil
}
