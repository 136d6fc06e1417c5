package sandbox

import (
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// NodeRow returns the row of mapRoles for a Linux node role.
func NodeRow(roleARN string) string {
	return fmt.Sprintf("- rolearn: %s\n  username: system:node:{{EC2PrivateDNSName}}\n  groups:\n  - system:bootstrappers\n  - system:nodes\n", roleARN)
}

// OtherRows returns the rows of mapRoles that belong to other owners.
func (c *Cluster) OtherRows() string {
	return fmt.Sprintf("# the platform team\n- rolearn: %s\n  username: admin\n  groups:\n  - system:masters\n", c.RoleARN("Admin")) +
		NodeRow(c.RoleARN("SystemNodeGroup-"+c.Name))
}

// AWSAuth names the ConfigMap, for Kube.Get, Patch and Delete.
func AWSAuth() *unstructured.Unstructured { return Object("v1", "ConfigMap", "kube-system/aws-auth") }

// MapRoles returns the mapRoles key of aws-auth, which is empty if there is no aws-auth.
func (c *Cluster) MapRoles() string {
	c.t.Helper()
	awsAuth, err := c.Kube.Clientset.CoreV1().ConfigMaps("kube-system").Get(c.t.Context(), "aws-auth", metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return ""
	}
	return Must(awsAuth, err)(c.t).Data["mapRoles"]
}

// SetMapRoles replaces the mapRoles key, and creates aws-auth if need be.
func (c *Cluster) SetMapRoles(rows string) {
	c.t.Helper()
	_, err := c.Kube.Clientset.CoreV1().ConfigMaps("kube-system").Create(c.t.Context(),
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "aws-auth"}, Data: map[string]string{"mapRoles": rows}}, metav1.CreateOptions{FieldManager: "sandbox"})
	if apierrors.IsAlreadyExists(err) {
		c.Kube.Patch(AWSAuth(), fmt.Sprintf(`data: {mapRoles: %q}`, rows))
		return
	}
	check(c.t, err)
}

// CreateAccessEntry makes an entry of a type such as "EC2_LINUX" or "STANDARD".
func (c *Cluster) CreateAccessEntry(roleARN, kind string) {
	c.t.Helper()
	Must(c.EKS.CreateAccessEntry(c.t.Context(), &eks.CreateAccessEntryInput{ClusterName: &c.Name, PrincipalArn: &roleARN, Type: &kind}))(c.t)
}

// AccessEntry returns the role's entry, or nil.
func (c *Cluster) AccessEntry(roleARN string) *ekstypes.AccessEntry {
	c.t.Helper()
	described, err := c.EKS.DescribeAccessEntry(c.t.Context(), &eks.DescribeAccessEntryInput{ClusterName: &c.Name, PrincipalArn: &roleARN})
	if _, absent := errors.AsType[*ekstypes.ResourceNotFoundException](err); absent || c.AuthMode == ConfigMapMode {
		return nil
	}
	return Must(described, err)(c.t).AccessEntry
}

// EntryAdmits tells what EKS hides: whether there is an entry that was made for the role now of that name.
func (c *Cluster) EntryAdmits(role string) bool {
	c.t.Helper()
	current := Must(c.IAM.GetRole(c.t.Context(), &iam.GetRoleInput{RoleName: &role}))(c.t).Role
	c.Cloud.eks.mu.Lock()
	defer c.Cloud.eks.mu.Unlock()
	entry := c.Cloud.eks.clusters[c.ARN].entries[*current.Arn]
	return entry != nil && entry.roleID == *current.RoleId
}

// UnmapNodeRole removes the node role's access entry, and leaves aws-auth with the other owners' rows only.
func (c *Cluster) UnmapNodeRole() {
	c.t.Helper()
	if arn := c.RoleARN(c.NodeRole); c.AccessEntry(arn) != nil {
		Must(c.EKS.DeleteAccessEntry(c.t.Context(), &eks.DeleteAccessEntryInput{ClusterName: &c.Name, PrincipalArn: &arn}))(c.t)
	}
	if c.AuthMode != APIMode {
		c.SetMapRoles(c.OtherRows())
	}
}

// RecreateNodeRole replaces the node role by an equal one, as if a day after its access entry was made.
func (c *Cluster) RecreateNodeRole() {
	c.t.Helper()
	c.Cloud.eks.mu.Lock()
	if entry := c.Cloud.eks.clusters[c.ARN].entries[c.RoleARN(c.NodeRole)]; entry != nil {
		entry.CreatedAt = new(time.Now().AddDate(0, 0, -1))
		entry.ModifiedAt = entry.CreatedAt
	}
	c.Cloud.eks.mu.Unlock()
	c.DeleteRole(c.NodeRole)
	c.CreateRole(c.NodeRole, ServiceTrust("ec2.amazonaws.com"), NodePolicies...)
	Must(c.IAM.AddRoleToInstanceProfile(c.t.Context(), &iam.AddRoleToInstanceProfileInput{InstanceProfileName: &c.InstanceProfile, RoleName: &c.NodeRole}))(c.t)
}

// AddAccessEntries makes many STANDARD entries at once, for roles that do not exist.
func (c *Cluster) AddAccessEntries(n int) {
	defer c.Cloud.changed()
	c.Cloud.eks.mu.Lock()
	defer c.Cloud.eks.mu.Unlock()
	entries := c.Cloud.eks.clusters[c.ARN].entries
	for range n {
		arn := c.RoleARN(fmt.Sprintf("team-%d", len(entries)))
		entries[arn] = &accessEntry{AccessEntry: ekstypes.AccessEntry{PrincipalArn: &arn, Type: new("STANDARD"), CreatedAt: new(time.Now())}}
	}
}
