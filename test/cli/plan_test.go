package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

func classFile(c *sandbox.Cluster, name, role string) string {
	return fmt.Sprintf(`
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: %s}
spec:
  role: %s
  amiSelectorTerms: [{alias: al2023@latest}]
  subnetSelectorTerms: [{tags: {karpenter.sh/discovery: %[3]s}}]
  securityGroupSelectorTerms: [{tags: {karpenter.sh/discovery: %[3]s}}]
`, name, role, c.Name)
}

func lastLine(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return lines[len(lines)-1]
}

func TestPlan(t *testing.T) {
	t.Parallel()
	c := sandbox.New(t)
	sound := c.Run("plan", "-f", c.PolicyFile())
	wantNoWrite(t, sound, 0, "EC2NodeClass/default (pool default)", "-> access ok access entry", "Next: nothing to do")
	if !strings.Contains(sound.Stderr, "Checking the cluster demo") || strings.Contains(sound.Stdout, "Checking") {
		t.Fatalf("want progress on standard error alone\n%s", sound)
	}

	t.Log("a class among the files stands in for the live one")
	other := c.CreateRole("OtherNodes", sandbox.ServiceTrust("ec2.amazonaws.com"), sandbox.NodePolicies...)
	proposed := c.Plan("-f", sandbox.WriteFile(t, "class.yaml", classFile(c, "default", "OtherNodes")))
	wantNoWrite(t, proposed, 1, other)
	if len(proposed.Actions()) > 0 {
		t.Fatalf("a role that no policy declares was to be granted something\n%s", proposed)
	}

	edited := c.Run("plan", "-f", c.PolicyFile(), "-f", sandbox.WriteFile(t, "class.yaml", classFile(c, "default", c.NodeRole)))
	wantNoWrite(t, edited, 0, "as in your file, not as it is live")

	t.Log("and so does a pool")
	pool := "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: default}\n" +
		"spec: {template: {spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: typo}}}}"
	wantNoWrite(t, c.Plan("-f", sandbox.WriteFile(t, "pool.yaml", pool)), 1, "typo")

	t.Log("the text marks the broken link, shows each diff, and ends with the next step")
	breakAccessAndTags(c)
	path := sandbox.WriteFile(t, "my policy.yaml", c.PolicyYAML())
	broken := c.Run("plan", "-f", path, "--region", c.Region)
	wantNoWrite(t, broken, 1, "-> role ok KarpenterNodeRole-demo -> access BROKEN", "+ ", c.PrivateSubnets[0])
	if got := lastLine(broken.Stdout); got != "Next: nodejoin repair -f '"+path+"' --region=us-west-2" {
		t.Fatalf("the last line is %q", got)
	}

	t.Log("what others wrote into the cluster cannot drive the terminal")
	c.Kube.Patch(c.NodeClass("default"), `spec: {subnetSelectorTerms: [{tags: {team: "a\e[2Jb\u202Ec"}}]}`)
	forged := c.Run("plan", "-f", path)
	if want(t, forged, 1, "[2Jb"); strings.ContainsAny(forged.Stdout+forged.Stderr, "\x1b\u202e") {
		t.Fatalf("a control character got through\n%q", forged.Stdout)
	}
}

func TestKarpenterVersionShowsWhatAnUpgradeNeeds(t *testing.T) {
	t.Parallel()
	c := sandbox.New(t, sandbox.Options{Karpenter: "1.6.0"})
	c.RevokeFromController("iam:*InstanceProfile*")
	want(t, c.Repair(), 0)
	upgrade := c.Plan("--karpenter-version", "v1.7.0")
	if wantNoWrite(t, upgrade, 1, "iam:ListInstanceProfiles"); !slices.Equal(upgrade.Actions(), []string{"GrantPermissions"}) {
		t.Fatalf("want a grant\n%s", upgrade)
	}
	stored := c.Run("snapshot", "-f", c.PolicyFile()).Stdout
	want(t, offline(t, stored, "plan", "--snapshot", "-", "--karpenter-version", "1.7"), 1, "iam:ListInstanceProfiles")

	want(t, c.Repair("--karpenter-version", "1.7.0", "--expect-plan", upgrade.Policies[0].Digest), 0)
	wantNoWrite(t, c.Run("plan", "-f", c.PolicyFile(), "--karpenter-version", "1.7.0"), 0, "nothing here stands in the way of Karpenter 1.7.0")
}
