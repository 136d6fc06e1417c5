package scenarios

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/test/sandbox"
)

func wantAttachedPolicies(t *testing.T, c *sandbox.Cluster, role string, names ...string) {
	t.Helper()
	var want []string
	for _, name := range names {
		want = append(want, "arn:"+c.Partition+":iam::aws:policy/"+name)
	}
	if got := c.Attached(role); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Fatalf("want the policies %v, got %v", want, got)
	}
}

func TestIncidentDTheRoleHasOnlySSMAndIsNotMapped(t *testing.T) {
	for _, region := range []string{"us-west-2", "cn-north-1"} {
		t.Run(region, func(t *testing.T) {
			c := sandbox.New(t, sandbox.Options{AuthMode: sandbox.ConfigMapMode, Region: region})
			c.Attach(c.NodeRole, "AmazonSSMManagedInstanceCore")
			wantSound(t, c)
			c.LeaveNodeRoleOnlySSM()
			c.UnmapNodeRole()
			wantMended(t, c, "NodeRoleLacksPermissions", "NodeRoleNotMapped")
			wantAttachedPolicies(t, c, c.NodeRole, append([]string{"AmazonSSMManagedInstanceCore"}, sandbox.NodePolicies...)...)
		})
	}
}

func TestNodeRoleFaults(t *testing.T) {
	c := sandbox.New(t)

	t.Log("the older ECR policy serves as well")
	c.Detach(c.NodeRole, "AmazonEC2ContainerRegistryPullOnly")
	c.Attach(c.NodeRole, "AmazonEC2ContainerRegistryReadOnly")
	wantSound(t, c)

	t.Log("EC2 not trusted")
	c.SetTrust(c.NodeRole, sandbox.ServiceTrust("ssm.amazonaws.com"))
	wantReported(t, c, "NodeRoleNotTrusted")
	c.Policy.Spec.Allow = []v1alpha1.RiskyRepair{v1alpha1.EditTrust}
	wantMended(t, c, "NodeRoleNotTrusted")
	if trust := c.Trust(c.NodeRole); !strings.Contains(trust, "ssm.amazonaws.com") || !strings.Contains(trust, "ec2.amazonaws.com") {
		t.Errorf("want both services in %s", trust)
	}

	t.Log("no CNI rights")
	c.Detach(c.NodeRole, "AmazonEKS_CNI_Policy")
	wantMended(t, c, "NodeRoleLacksPermissions")

	t.Log("none, but aws-node has its own role")
	c.Detach(c.NodeRole, "AmazonEKS_CNI_Policy")
	cniRole := c.CreateRole("aws-node", c.IRSATrust("kube-system", "aws-node"), "AmazonEKS_CNI_Policy")
	c.Kube.Patch(sandbox.Object("v1", "ServiceAccount", "kube-system/aws-node"), `metadata: {annotations: {eks.amazonaws.com/role-arn: "`+cniRole+`"}}`)
	wantSound(t, c)
	c.StripPolicies("aws-node")
	wantReported(t, c, "CNIRoleBroken")

	t.Log("none, but another CNI runs")
	c.Kube.Delete(sandbox.Object("apps/v1", "DaemonSet", "kube-system/aws-node"))
	wantSound(t, c)

	t.Log("Spot without its service-linked role")
	c.SetCapacityTypes("spot")
	wantMended(t, c, "SpotRoleMissing")

	t.Log("a Deny")
	c.PutInline(c.NodeRole, "guard", `{"Version": "2012-10-17", "Statement": [{"Effect": "Deny", "Action": "ecr:*", "Resource": "*"}]}`)
	wantReported(t, c, "NodeRoleDenied")
}

func TestIPv6NodesNeedTheStatementsThatTheFindingShows(t *testing.T) {
	c := sandbox.New(t)
	c.EditCluster(func(cluster *ekstypes.Cluster) { cluster.KubernetesNetworkConfig.IpFamily = ekstypes.IpFamilyIpv6 })
	// The sandbox's subnets have no IPv6 ranges, which is another concern's fault.
	var report struct {
		Policies []struct {
			Findings []struct{ Code, Snippet string }
		}
	}
	plan := c.Plan()
	if err := json.Unmarshal([]byte(plan.Stdout), &report); err != nil || plan.Finding("NodeRoleLacksPermissions").Severity != "error" {
		t.Fatalf("want NodeRoleLacksPermissions (%v)\n%s", err, plan)
	}
	c.Detach(c.NodeRole, "AmazonEKS_CNI_Policy")
	for _, finding := range report.Policies[0].Findings {
		if finding.Code == "NodeRoleLacksPermissions" {
			c.PutInline(c.NodeRole, "ipv6", finding.Snippet)
		}
	}
	if plan = c.Plan(); slices.ContainsFunc(plan.Findings(), func(f sandbox.Finding) bool { return f.Concern == "nodeRole" }) {
		t.Fatalf("want a sound role\n%s", plan)
	}
}

func TestCreateMakesARoleItsProfileAndItsEntryInOneRepair(t *testing.T) {
	c := sandbox.New(t)
	boundary := c.CreatePolicy("fence", `{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "NotAction": "iam:*", "Resource": "*"}]}`)
	roleARN := c.RoleARN("team/fresh")
	c.Policy.Spec.Controller = nil
	c.Policy.Spec.NodeRoles = append(c.Policy.Spec.NodeRoles, v1alpha1.NodeRole{Role: roleARN})
	wantReported(t, c, "NodeRoleMissing")

	c.Policy.Spec.NodeRoles[1] = v1alpha1.NodeRole{
		Role: roleARN, Create: true, PermissionsBoundary: boundary, InstanceProfile: "fresh", ManagedPolicies: []string{"AmazonSSMManagedInstanceCore"},
	}
	wantMended(t, c, "NodeRoleMissing", "DeclaredProfileIncomplete", "NodeRoleNotMapped")
	wantAttachedPolicies(t, c, "fresh", append([]string{"AmazonSSMManagedInstanceCore"}, sandbox.NodePolicies...)...)
	wantEntryOfType(t, c, roleARN, "EC2_LINUX")
	role := sandbox.Must(c.IAM.GetRole(t.Context(), &iam.GetRoleInput{RoleName: new("fresh")}))(t).Role
	if role.PermissionsBoundary == nil || *role.PermissionsBoundary.PermissionsBoundaryArn != boundary {
		t.Errorf("the role has the boundary %+v", role.PermissionsBoundary)
	}

	c.Policy.Spec.NodeRoles[1] = v1alpha1.NodeRole{Role: c.ClusterRole}
	wantReported(t, c, "NodeRoleForbidden")
}

func TestARoleWithNoRoomForAPolicyGivesIAMsError(t *testing.T) {
	t.Parallel()
	c := sandbox.New(t)
	c.Detach(c.NodeRole, "AmazonEKS_CNI_Policy")
	c.Cloud.SetAttachedPolicyLimit(len(c.Attached(c.NodeRole)))
	if repair := c.Repair(); repair.Exit != 2 || len(repair.Writes) != 1 || !strings.Contains(repair.Stdout, "PoliciesPerRole") {
		t.Errorf("want one refused write, its cause, and exit 2\n%s", repair)
	}
}
