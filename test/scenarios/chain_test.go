package scenarios

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

// printedFinding has the keys that sandbox.Finding leaves out.
type printedFinding struct {
	Code, Message, Snippet string
	Evidence, Claims       []string
}

func printedAs(t *testing.T, r sandbox.Result, code string, phrases ...string) printedFinding {
	t.Helper()
	var report struct {
		Policies []struct{ Findings []printedFinding }
	}
	if err := json.Unmarshal([]byte(r.Stdout), &report); err != nil {
		t.Fatalf("%v\n%s", err, r)
	}
	for _, finding := range report.Policies[0].Findings {
		if finding.Code != code {
			continue
		}
		for _, phrase := range phrases {
			if !strings.Contains(finding.Message+strings.Join(finding.Evidence, "\n"), phrase) {
				t.Errorf("%s does not say %q\n%s", code, phrase, r)
			}
		}
		return finding
	}
	t.Fatalf("want %s\n%s", code, r)
	return printedFinding{}
}

// pasteCommand runs a finding's kubectl command as a user would.
func pasteCommand(t *testing.T, c *sandbox.Cluster, finding printedFinding) {
	t.Helper()
	if !strings.HasPrefix(finding.Snippet, "kubectl ") {
		t.Fatalf("want a kubectl command, got %+v", finding)
	}
	command := exec.CommandContext(t.Context(), "sh", "-c", finding.Snippet)
	command.Env = []string{"KUBECONFIG=" + c.Kubeconfig, "HOME=" + t.TempDir(), "PATH=" + filepath.Dir(sandbox.Tool(t, "kubectl"))}
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", finding.Snippet, err, output)
	}
}

func TestAProfileThatHoldsTheClustersRoleIsLeftToOneEdit(t *testing.T) {
	t.Parallel()
	c := sandbox.New(t)
	c.LaunchWithClusterRole()
	plan, _ := wantPartlyMended(t, c, []string{"ClassUsesWrongRole", "DeclaredProfileIncomplete"}, []string{"ClassUsesWrongRole"})
	if c.AccessEntry(c.RoleARN(c.ClusterRole)) != nil || strings.Contains(c.MapRoles(), c.ClusterRole) {
		t.Fatal("the cluster's role was mapped")
	}
	pasteCommand(t, c, printedAs(t, plan, "ClassUsesWrongRole", sandbox.WrongProfile, c.ClusterRole))
	wantSound(t, c)
}

func TestAnInlineProviderOfKarpenter05(t *testing.T) {
	t.Parallel()
	c := sandbox.New(t, sandbox.Options{Karpenter: "0.5.6"})
	c.Policy.Spec.NodeRoles[0].InstanceProfile = c.InstanceProfile
	provisioner := c.NodePool("default")

	t.Log("with no profile of its own it takes the default")
	c.Kube.Patch(provisioner, `spec: {provider: {instanceProfile: null}, labels: {team: a}}`)
	wantSound(t, c)

	t.Log("with no default either it has none")
	c.SetKarpenterEnv("AWS_DEFAULT_INSTANCE_PROFILE", "")
	pasteCommand(t, c, printedAs(t, wantReported(t, c, "ClassHasNoProfile"), "ClassHasNoProfile", "Provisioner/default"))

	t.Log("a custom label stands under requirements")
	c.Kube.Patch(provisioner, `spec: {labels: null, requirements: [{key: team, operator: In, values: [a]}]}`)
	printedAs(t, wantReported(t, c, "CustomLabelNotApplied"), "CustomLabelNotApplied", "team")
}

func TestAClassThatNoPolicyDeclaresIsFollowedToo(t *testing.T) {
	t.Parallel()
	c := sandbox.New(t, sandbox.Options{Karpenter: "0.37.0"})
	wantSound(t, c)

	c.AddNodeClass("other")
	c.Kube.Patch(c.NodeClass("other"), `spec: {role: null, instanceProfile: nowhere}`)
	c.Kube.Delete(c.NodeClass("default"))
	plan := wantReported(t, c, "ClassProfileUnusable", "NodeClassNotFound")
	printedAs(t, plan, "ClassProfileUnusable", "EC2NodeClass/other", "nowhere")
}

func TestAClusterWithNoKarpenterExitsZero(t *testing.T) {
	t.Parallel()
	c := sandbox.New(t, sandbox.Options{Karpenter: sandbox.NoKarpenter})
	printedAs(t, wantSound(t, c), "KarpenterNotFound", "Deployment and CRDs")
}

func TestAnotherCNINeedsNoRightsOfTheNodeRole(t *testing.T) {
	t.Parallel()
	c := sandbox.New(t)
	c.StripPolicies(c.NodeRole)
	c.Attach(c.NodeRole, "AmazonEKSWorkerNodePolicy")
	c.Attach(c.NodeRole, "AmazonEC2ContainerRegistryPullOnly")
	wantPlan(t, c, "NodeRoleLacksPermissions")

	awsNode := sandbox.Object("apps/v1", "DaemonSet", "kube-system/aws-node")
	c.InstallDaemonSet("cilium", "cilium:v1.18.0")
	c.Kube.Patch(awsNode, `spec: {template: {spec: {nodeSelector: {io.cilium/aws-node-enabled: "true"}}}}`)
	wantSound(t, c)
	c.Kube.Delete(awsNode)
	wantSound(t, c)
}

func TestAClassWithAnUnfilledPlaceholderAndAWSsOwnKey(t *testing.T) {
	t.Parallel()
	c := sandbox.New(t)
	c.Kube.Patch(c.NodeClass("default"), `spec: {role: "KarpenterNodeRole-${CLUSTER_NAME}", blockDeviceMappings: [{ebs: {volumeSize: 20Gi, kmsKeyID: alias/aws/ebs}}]}`)
	wantReported(t, c, "NodeRoleMissing")
	if slices.ContainsFunc(c.Cloud.Calls(), func(call sandbox.Call) bool { return call.Service == "kms" }) {
		t.Errorf("AWS's alias was described, which creates its key: %v", c.Cloud.Calls())
	}
}
