package sandbox

import (
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const provisioner = `
apiVersion: karpenter.sh/v1alpha5
kind: Provisioner
metadata: {name: %s}
spec:
  requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}]
  %s
`

const nodeTemplate = `---
apiVersion: karpenter.k8s.aws/v1alpha1
kind: AWSNodeTemplate
metadata: {name: %s}
spec: %s
`

const poolAndClass = `
apiVersion: karpenter.k8s.aws/%[1]s
kind: EC2NodeClass
metadata: {name: %[2]s}
spec:
  role: %[3]s
  subnetSelectorTerms: [{tags: {karpenter.sh/discovery: %[4]q}}]
  securityGroupSelectorTerms: [{tags: {karpenter.sh/discovery: %[4]q}}]
  %[5]s
---
apiVersion: karpenter.sh/%[1]s
kind: NodePool
metadata: {name: %[2]s}
spec:
  template:
    spec:
      nodeClassRef: %[6]s
      requirements:
      - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
      - {key: kubernetes.io/arch, operator: In, values: [amd64]}
      - {key: kubernetes.io/os, operator: In, values: [linux]}
`

// AddNodeClass adds a sound class and an on-demand pool, both of that name. The class selects by the discovery
// tag, and names the node role. Before Karpenter 0.10.1 it is the Provisioner's inline provider.
func (c *Cluster) AddNodeClass(name string) {
	c.t.Helper()
	if c.Generation == V1alpha5 {
		provider := fmt.Sprintf(`{instanceProfile: %s, subnetSelector: {%[2]s: %[3]q}, securityGroupSelector: {%[2]s: %[3]q}}`, c.InstanceProfile, DiscoveryTag, c.Name)
		if c.karpenterBefore("0.10.1") {
			c.Kube.Apply(fmt.Sprintf(provisioner, name, "provider: "+provider))
		} else {
			c.Kube.Apply(fmt.Sprintf(provisioner, name, "providerRef: {name: "+name+"}") + fmt.Sprintf(nodeTemplate, name, provider))
		}
		return
	}
	family, imageName := "AL2023", "amazon-eks-node-al2023-x86_64-standard-"
	if c.karpenterBefore("0.35") {
		family, imageName = "AL2", "amazon-eks-node-"
	}
	if c.Image == "" {
		c.Image = c.RegisterImage(imageName + c.KubernetesVersion + "-v20260101")
	}
	reference := "{group: karpenter.k8s.aws, kind: EC2NodeClass, name: " + name + "}"
	if c.Generation == V1beta1 {
		reference = "{name: " + name + "}"
	}
	image := fmt.Sprintf("amiFamily: %s\n  amiSelectorTerms: [{id: %s}]", family, c.Image)
	c.Kube.Apply(fmt.Sprintf(poolAndClass, c.Generation, name, c.NodeRole, c.Name, image, reference))
}

// RegisterImage makes an AMI, for arm64 if its name says so, and returns its id.
func (c *Cluster) RegisterImage(name string) string {
	c.t.Helper()
	id := *Must(c.EC2.RegisterImage(c.t.Context(), &ec2.RegisterImageInput{Name: &name}))(c.t).ImageId
	architecture := ec2types.ArchitectureValuesX8664
	if strings.Contains(name, "arm64") || strings.Contains(name, "aarch64") {
		architecture = ec2types.ArchitectureValuesArm64
	}
	c.Cloud.SetField("DescribeImages", id, "architecture", string(architecture))
	return id
}

// NodeClass names an EC2NodeClass or AWSNodeTemplate, for Kube.Get, Patch and Delete.
func (c *Cluster) NodeClass(name string) *unstructured.Unstructured {
	return c.karpenterObject(2, name)
}

// NodePool names a NodePool or Provisioner.
func (c *Cluster) NodePool(name string) *unstructured.Unstructured { return c.karpenterObject(0, name) }

// NodeClaim names a NodeClaim or Machine.
func (c *Cluster) NodeClaim(name string) *unstructured.Unstructured {
	return c.karpenterObject(1, name)
}

func (c *Cluster) karpenterObject(index int, name string) *unstructured.Unstructured {
	kind := karpenterKinds[c.Generation][index]
	return Object(kind.group+"/"+kind.version, kind.kind, name)
}

// PatchClass merges YAML into the spec of the class "default": PatchClass(`{role: null, instanceProfile: nodes}`).
func (c *Cluster) PatchClass(spec string) {
	c.t.Helper()
	c.Kube.Patch(c.NodeClass("default"), "spec:\n  "+strings.ReplaceAll(spec, "\n", "\n  "))
}

// SetCapacityTypes lets the pool "default" launch "spot", "on-demand" or both, of amd64 Linux.
func (c *Cluster) SetCapacityTypes(types ...string) {
	c.t.Helper()
	spec := fmt.Sprintf(`{requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [%s]},
  {key: kubernetes.io/arch, operator: In, values: [amd64]}, {key: kubernetes.io/os, operator: In, values: [linux]}]}`, strings.Join(types, ", "))
	if c.Generation != V1alpha5 {
		spec = "{template: {spec: " + spec + "}}"
	}
	c.Kube.Patch(c.NodePool("default"), "spec: "+spec)
}
