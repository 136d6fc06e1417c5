package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
)

func newValidateCommand(g *globals) *cobra.Command {
	var files fileFlags
	cmd := &cobra.Command{
		Use:   "validate -f PATH",
		Short: "Check policy files against the CRD's schema and rules, offline",
		Long: `Validate applies the CRD's own schema, defaults and rules to the policies in the
files, as the API server would. It needs no credentials and makes no call.

Exit codes: 0, all are valid. 2, one is not, or there is none.`,
		Example: `  nodejoin validate -f policy.yaml
  kustomize build clusters/demo | nodejoin validate -f -`,
		Args: noArguments,
		RunE: func(*cobra.Command, []string) error {
			if !files.given() {
				return errors.New("give the files to validate with -f")
			}
			set, err := files.load(g)
			if err != nil {
				return err
			}
			if len(set.Policies) == 0 {
				return files.noPolicy()
			}
			for _, p := range set.Policies {
				say(g.out, fmt.Sprintf("%s: the policy %s for the cluster %s is valid", p.File, p.Name, p.Spec.ClusterName))
			}
			return nil
		},
	}
	files.register(cmd)
	return cmd
}
