package cli

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/test/sandbox"
)

func wantFormattedHCL(t *testing.T, text string) {
	t.Helper()
	tofu := exec.CommandContext(t.Context(), filepath.Join(sandbox.Root(), ".tools/env/bin/tofu"), "fmt", "-check", "-diff", sandbox.WriteFile(t, "fixes.tf", text))
	tofu.Env = offlineEnv(t)
	if output, err := tofu.CombinedOutput(); err != nil {
		t.Fatalf("tofu fmt (`make tools` installs it): %v\n%s\n%s", err, output, text)
	}
}

func TestMarkdownAndTerraformGiveThePlansFixes(t *testing.T) {
	c := sandbox.New(t)
	planAs := func(format string) sandbox.Result { return c.Run("plan", "-f", c.PolicyFile(), "-o", format) }
	wantNoWrite(t, planAs("markdown"), 0, "## nodejoin: no error, and nothing to change")
	sound := planAs("terraform")
	wantFormattedHCL(t, sound.Stdout)
	if strings.Contains(sound.Stdout, "resource \"") || sound.Exit != 0 {
		t.Fatalf("want no resource: the entry is not nodejoin's\n%s", sound)
	}

	c.UnmapNodeRole()
	want(t, c.Repair(), 0)
	c.LeaveNodeRoleOnlySSM()
	c.OutdateControllerPolicy()
	c.TagClusterForDiscovery()
	c.SetTrust(c.NodeRole, sandbox.ServiceTrust("ssm.amazonaws.com"))
	c.Policy.Spec.Allow = []v1alpha1.RiskyRepair{v1alpha1.EditTrust}
	c.Policy.Spec.ReportOnly = []v1alpha1.Concern{"controller"}
	c.Policy.Spec.NodeRoles = append(c.Policy.Spec.NodeRoles, v1alpha1.NodeRole{Role: "ops@team", Create: true, InstanceProfile: "ops", Access: v1alpha1.AccessAwsAuth})

	markdown := planAs("markdown")
	wantNoWrite(t, markdown, 1, "error NodeRoleLacksPermissions**", "```diff + arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy ```",
		"Create the node role `ops@team`", "Withheld: `spec.reportOnly` lists controller", c.Plan().Policies[0].Digest)

	terraform := planAs("terraform")
	wantNoWrite(t, terraform, 1,
		`id = "demo:`+c.RoleARN(c.NodeRole)+`"`, `resource "aws_iam_role" "nodejoin_ops_team"`, `resource "aws_iam_instance_profile"`,
		`policy_arn = "arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy"`, `name = "terraform-nodejoin-demo-`, `"iam:GetInstanceProfile"`,
		`resource_id = "`+c.PrivateSubnets[0]+`"`, `rolearn = "`+c.RoleARN("ops@team")+`"`)
	wantFormattedHCL(t, terraform.Stdout)
}
