package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

func TestAWrongStartNamesItsCauseAndWritesNothing(t *testing.T) {
	t.Parallel()
	c := sandbox.New(t)
	breakAccessAndTags(c)
	good := c.PolicyFile()
	both := func(exit int, phrase string, args ...string) {
		t.Helper()
		wantNoWrite(t, c.Run(append([]string{"plan"}, args...)...), exit, phrase)
		wantNoWrite(t, c.Run(append([]string{"repair", "--yes"}, args...)...), exit, phrase)
	}

	bad := sandbox.WriteFile(t, "bad.yaml", strings.Replace(c.PolicyYAML(), "nodeRoles", "nodeRole", 1))
	both(2, `bad.yaml: the policy "default" is not valid: spec.nodeRole: unknown field`, "-f", good, "-f", bad)
	if calls := c.Cloud.Calls(); len(calls) > 0 {
		t.Fatalf("a bad policy led to the calls %v", calls)
	}

	c.Policy.Spec.ClusterName = "typo"
	both(1, "There is no EKS cluster typo in us-west-2 of account 111122223333", "-f", c.PolicyFile())
	both(2, "no-such-profile", "-f", good, "--profile", "no-such-profile")
	c.AccessKey = "EXPIRED"
	both(2, "The security token included in the request is invalid", "-f", good)
	c.AccessKey = ""
	both(2, "no usable AWS credentials", "-f", good)
}

func TestWithoutTheRightAPIServer(t *testing.T) {
	t.Parallel()
	c := sandbox.New(t)
	breakAccessAndTags(c)
	wantFinding := func(r sandbox.Result, code string) {
		t.Helper()
		if r.Finding(code).Severity != "unknown" {
			t.Fatalf("want %s\n%s", code, r)
		}
	}

	t.Log("another cluster's context is not believed: only the tag is mended, since aws-auth may matter")
	other := sandbox.NewKube(t, sandbox.V1)
	c.Kubeconfig = other.Kubeconfig("staging")
	wrong := c.Repair("--context", "staging")
	wantWrites(t, wrong, 2, "ec2:CreateTags")
	wantFinding(wrong, "WrongCluster")

	t.Log("when no context is asked for, an EKS token finds the right server")
	if found := c.Plan(); !slices.Equal(found.Alarms(), []string{"NodeRoleNotMapped"}) {
		t.Fatalf("want the cluster's own fault\n%s", found)
	}

	t.Log("a policy in the other cluster gains nothing from naming this one")
	breakAccessAndTags(c)
	other.InstallPolicyCRD()
	other.Apply(c.PolicyYAML())
	wantNoWrite(t, c.Run("repair", "--yes", "--allow-writes=access,tags", "--allowed-roles=*"), 1, "WrongCluster")
	if i := slices.IndexFunc(other.Requests(), func(r sandbox.Request) bool { return r.Resource != "" && r.Resource != "nodejoinpolicies" }); i >= 0 {
		t.Fatalf("the other cluster was asked %v", other.Requests()[i])
	}

	t.Log("when the right server refuses the token, the wrong one is still not believed")
	c.Kube.RefuseEKSTokens()
	wantFinding(c.Plan(), "WrongCluster")

	t.Log("with no server at all it is the same, until the policy says that aws-auth cannot matter")
	c.CutOffKube()
	cutOff := c.Repair()
	wantWrites(t, cutOff, 2, "ec2:CreateTags")
	wantFinding(cutOff, "APIServerUnreachable")
	c.Policy.Spec.NodeRoles[0].Access = "AccessEntry"
	wantWrites(t, c.Repair(), 2, "eks:CreateAccessEntry")
	wantNoWrite(t, c.Run("plan"), 2, "the cluster's policies could not be read", "-f")
}
