package cli

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

// breakAccessAndTags leaves one access entry and one tag to be made.
func breakAccessAndTags(c *sandbox.Cluster) {
	if c.AccessEntry(c.RoleARN(c.NodeRole)) != nil {
		c.UnmapNodeRole()
	}
	c.Untag(sandbox.DiscoveryTag, c.PrivateSubnets[0])
}

func wantWrites(t *testing.T, r sandbox.Result, exit int, writes ...string) {
	t.Helper()
	want(t, r, exit)
	// A class that is annotated for Karpenter to validate again is a courtesy, and no part of the plan.
	got := slices.DeleteFunc(slices.Clone(r.Writes), func(w string) bool { return strings.Contains(w, "ec2nodeclasses") })
	if slices.Sort(got); !slices.Equal(got, writes) {
		t.Fatalf("want the writes %v\n%s", writes, r)
	}
}

// repairReport spells out the keys that repair adds to the report.
type repairReport struct {
	Digest   string
	Policies []struct {
		Writes []struct{ Action, Result, Error string }
	}
}

func decodeRepair(t *testing.T, r sandbox.Result) (report repairReport) {
	t.Helper()
	if err := json.Unmarshal([]byte(r.Stdout), &report); err != nil {
		t.Fatalf("%v\n%s", err, r)
	}
	return report
}

func TestRepair(t *testing.T) {
	t.Parallel()
	c := sandbox.New(t)
	const entry, tag = "eks:CreateAccessEntry", "ec2:CreateTags"

	t.Log("without a terminal it needs --yes, whatever is piped in")
	breakAccessAndTags(c)
	wantNoWrite(t, c.RunWithInput("yes\n", "repair", "-f", c.PolicyFile()), 2, "--yes")

	t.Log("--expect-plan refuses a plan that has grown")
	approved := c.Plan().Policies[0].Digest
	c.Untag(sandbox.DiscoveryTag, c.PrivateSubnets[1])
	wantNoWrite(t, c.Repair("--expect-plan", approved), 2, "the plan has changed", approved)
	wantNoWrite(t, c.Repair("--expect-plan", approved, "--fail-on", "writes"), 2, "the plan has changed")
	c.Tag(sandbox.DiscoveryTag, c.Name, c.PrivateSubnets[1])

	t.Log("--only mends one concern of the approved plan, and exits by what remains")
	only := c.Repair("--only", "access", "--expect-plan", approved)
	wantWrites(t, only, 1, entry)
	if writes := decodeRepair(t, only).Policies[0].Writes; len(writes) != 1 || writes[0].Result != "written" || !slices.Equal(only.Actions(), []string{"CreateTags"}) {
		t.Fatalf("want one write, and the tag still pending\n%s", only)
	}

	t.Log("--fail-on writes forgives what remains, and not a write that fails")
	wantNoWrite(t, c.Repair("--only", "access", "--fail-on", "writes"), 0)
	allow := c.Cloud.Hook(tag, sandbox.Deny)
	denied := c.Repair("--fail-on", "writes")
	want(t, denied, 2)
	if write := decodeRepair(t, denied).Policies[0].Writes[0]; write.Result != "failed" || !strings.Contains(write.Error, tag) {
		t.Fatalf("want the failed write with its cause\n%s", denied)
	}
	allow()

	t.Log("the text shows the plan, the writes and the result")
	breakAccessAndTags(c)
	text := c.RunWithInput(c.PolicyYAML(), "repair", "--yes", "-f", "-")
	wantWrites(t, text, 0, tag, entry)
	want(t, text, 0, "NodeRoleNotMapped", "written", "No error, and nothing to change", "Next: watch the new nodes join")
	wantNoWrite(t, c.Repair(), 0)
}

func TestRepairOfThePoliciesInTheCluster(t *testing.T) {
	t.Parallel()
	c := sandbox.New(t)
	wantNoWrite(t, c.Run("plan"), 2, "holds no NodeJoinPolicy", "--cluster NAME")
	wantNoWrite(t, c.Run("repair", "--yes", "--fail-on", "writes"), 0, "nothing to repair")

	c.Kube.InstallPolicyCRD()
	c.Policy.Spec.AssumeRole = "arn:aws:iam::444455556666:role/admin"
	c.Kube.Apply(c.PolicyYAML())
	want(t, c.Run("plan"), 0)
	breakAccessAndTags(c)
	repair := func(args ...string) sandbox.Result { return c.Run(append([]string{"repair", "--yes"}, args...)...) }
	const roles = "--allowed-roles=KarpenterNodeRole-demo"

	wantNoWrite(t, c.Run("plan"), 1, "Next: nodejoin repair --allow-writes=access,tags "+roles)
	wantNoWrite(t, repair(), 1, "Withheld: needs --allow-writes=access "+roles, "Withheld: needs --allow-writes=tags")
	wantNoWrite(t, repair("--allow-writes=access", "--allowed-roles=Other*"), 1, "needs "+roles)
	wantNoWrite(t, repair("--allow-writes=tags", "--allowed-tag-keys=team"), 1, "needs --allowed-tag-keys=karpenter.sh/discovery")

	c.Policy.Spec.Suspend = true
	c.Kube.Apply(c.PolicyYAML())
	wantNoWrite(t, repair("--allow-writes=access,tags", roles), 1, "spec.suspend")
	c.Policy.Spec.Suspend = false
	c.Kube.Apply(c.PolicyYAML())
	wantWrites(t, repair("--allow-writes=access,tags", roles), 0, "ec2:CreateTags", "eks:CreateAccessEntry")

	t.Log("a class in a file is judged by the cluster's policy")
	wantNoWrite(t, c.RunWithInput(classFile(c, "default", "Missing"), "plan", "-f", "-"), 1, "Missing")

	if slices.ContainsFunc(c.Cloud.Calls(), func(call sandbox.Call) bool { return call.Name() == "sts:AssumeRole" }) {
		t.Fatal("a role that a policy in the cluster names was assumed")
	}
}
