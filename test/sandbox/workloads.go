package sandbox

import (
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/eks"
)

func (c *Cluster) buildKubeSystem() {
	c.t.Helper()
	c.CreateNamespace("kube-system")
	c.Kube.Apply("apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: aws-node, namespace: kube-system}")
	c.InstallDaemonSet("aws-node", "amazon-k8s-cni:v1.20.4")
	switch c.AuthMode {
	case ConfigMapMode:
		c.SetMapRoles(c.OtherRows() + NodeRow(c.RoleARN(c.NodeRole)))
	case BothModes:
		c.SetMapRoles(c.OtherRows())
	}
}

// CreateNamespace makes a namespace, with the copy of the cluster's CA that a controller manager would put there.
func (c *Cluster) CreateNamespace(name string) {
	c.t.Helper()
	c.Kube.Apply(fmt.Sprintf(`
apiVersion: v1
kind: Namespace
metadata: {name: %[1]s}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: kube-root-ca.crt, namespace: %[1]s}
data: {ca.crt: %q}`, name, c.Kube.CA))
}

// InstallDaemonSet adds a DaemonSet to kube-system, whose container and ServiceAccount have its name too.
func (c *Cluster) InstallDaemonSet(name, image string) {
	c.t.Helper()
	c.Kube.Apply(fmt.Sprintf(`
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: %[1]s
  namespace: kube-system
  labels: {k8s-app: %[1]s, app.kubernetes.io/name: %[1]s}
spec:
  selector: {matchLabels: {k8s-app: %[1]s}}
  template:
    metadata: {labels: {k8s-app: %[1]s}}
    spec:
      serviceAccountName: %[1]s
      containers: [{name: %[1]s, image: %q}]
status: {desiredNumberScheduled: 2, currentNumberScheduled: 2, numberReady: 2, numberMisscheduled: 0}`, name, image))
}

// UsePodIdentity moves Karpenter from IRSA to a working Pod Identity, with the agent as add-on and DaemonSet.
func (c *Cluster) UsePodIdentity() {
	t, ctx := c.t, c.t.Context()
	t.Helper()
	c.Kube.Patch(c.KarpenterServiceAccount(), `metadata: {annotations: null}`)
	c.SetTrust(c.ControllerRole, PodIdentityTrust)
	Must(c.EKS.CreatePodIdentityAssociation(ctx, &eks.CreatePodIdentityAssociationInput{
		ClusterName: &c.Name, Namespace: &c.KarpenterNamespace, ServiceAccount: new("karpenter"), RoleArn: new(c.RoleARN(c.ControllerRole)),
	}))(t)
	Must(c.EKS.CreateAddon(ctx, &eks.CreateAddonInput{ClusterName: &c.Name, AddonName: new("eks-pod-identity-agent")}))(t)
	c.InstallDaemonSet("eks-pod-identity-agent", "eks-pod-identity-agent:v0.1.34")
}
