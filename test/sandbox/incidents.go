package sandbox

import (
	"fmt"

	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// These break a sound cluster as people have. The demo, the scenarios and the end-to-end tests share them.

// What LaunchWithClusterRole and MapFormerNodeRole make.
const (
	WrongProfile   = "eks-nodes"
	FormerNodeRole = "KarpenterInstanceNodeRole"
)

// LaunchWithClusterRole has the class name a profile that holds the cluster's own role. The real node role
// stays mapped, and the policy declares a profile for it that does not exist yet.
func (c *Cluster) LaunchWithClusterRole() {
	c.t.Helper()
	c.CreateInstanceProfile(WrongProfile, c.ClusterRole)
	c.grants["PassCluster"] = fmt.Sprintf(`"Resource": %q, "Action": "iam:PassRole"`, c.RoleARN(c.ClusterRole))
	c.SetControllerPolicy(c.grants.document())
	c.Policy.Spec.NodeRoles[0].InstanceProfile = "karpenter-nodes"

	// Some releases' CRDs refuse a change from role to instanceProfile, so the class is made anew.
	class := c.Kube.Get(c.NodeClass("default"))
	c.Kube.Delete(class)
	unstructured.RemoveNestedField(class.Object, "spec", "role")
	check(c.t, unstructured.SetNestedField(class.Object, WrongProfile, "spec", "instanceProfile"))
	class.SetResourceVersion("")
	check(c.t, c.Kube.Client.Create(c.t.Context(), class))
}

// OutdateControllerPolicy leaves the controller with a policy from before Karpenter made instance profiles or
// described the cluster. Installs of that time gave it the cluster's endpoint.
func (c *Cluster) OutdateControllerPolicy() {
	c.t.Helper()
	c.RevokeFromController("iam:*InstanceProfile*", "eks:DescribeCluster")
	c.SetKarpenterEnv("CLUSTER_ENDPOINT", c.Kube.URL)
}

// MapFormerNodeRole maps the role that nodes had before an upgrade, and not the one that the class names now.
func (c *Cluster) MapFormerNodeRole() {
	c.t.Helper()
	former := c.CreateRole(FormerNodeRole, ServiceTrust("ec2.amazonaws.com"), NodePolicies...)
	c.UnmapNodeRole()
	if c.AuthMode == APIMode {
		c.CreateAccessEntry(former, "EC2_LINUX")
	} else {
		c.SetMapRoles(c.OtherRows() + NodeRow(former))
	}
}

// LeaveNodeRoleOnlySSM strips the node role of all that a node needs.
func (c *Cluster) LeaveNodeRoleOnlySSM() {
	c.t.Helper()
	c.StripPolicies(c.NodeRole)
	c.Attach(c.NodeRole, "AmazonSSMManagedInstanceCore")
}

// TerminateOnlyByName lets the controller terminate the instances whose Name holds "karpenter", and has the class set another Name.
func (c *Cluster) TerminateOnlyByName() {
	c.t.Helper()
	c.grants["Terminate"] = `"Condition": {"StringLike": {"ec2:ResourceTag/Name": "*karpenter*"}}, ` + c.grants["Terminate"]
	c.SetControllerPolicy(c.grants.document())
	c.PatchClass(`tags: {Name: workers}`)
}

// TagClusterForDiscovery moves the discovery tag from the subnets and the group to the cluster, where no selector looks.
func (c *Cluster) TagClusterForDiscovery() {
	c.t.Helper()
	c.Untag(DiscoveryTag, c.PrivateSubnets[0], c.PrivateSubnets[1], c.ClusterSecurityGroup)
	c.EditCluster(func(cluster *ekstypes.Cluster) { cluster.Tags = map[string]string{DiscoveryTag: c.Name} })
}
