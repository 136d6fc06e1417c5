package sandbox

import (
	"fmt"

	"sigs.k8s.io/yaml"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
)

func (c *Cluster) declarePolicy() {
	c.t.Helper()
	c.Policy = &v1alpha1.NodeJoinPolicy{}
	check(c.t, yaml.UnmarshalStrict(fmt.Appendf(nil, `
apiVersion: nodejoin.io/v1alpha1
kind: NodeJoinPolicy
metadata: {name: default}
spec:
  clusterName: %q
  region: %s
  nodeRoles: [{role: %s}]
  controller: {role: %s}
  discovery:
    subnets: [{id: %s}, {id: %s}]
    securityGroups: [{id: %s}]
`, c.Name, c.Region, c.NodeRole, c.ControllerRole, c.PrivateSubnets[0], c.PrivateSubnets[1], c.ClusterSecurityGroup), c.Policy))
}

// PolicyYAML returns the cluster's Policy as a user would write it.
func (c *Cluster) PolicyYAML() string {
	c.t.Helper()
	return string(Must(yaml.Marshal(map[string]any{
		"apiVersion": "nodejoin.io/v1alpha1", "kind": "NodeJoinPolicy",
		"metadata": map[string]string{"name": c.Policy.Name}, "spec": c.Policy.Spec,
	}))(c.t))
}

// PolicyFile writes the cluster's Policy as it is now, and returns the file's path.
func (c *Cluster) PolicyFile() string {
	c.t.Helper()
	return WriteFile(c.t, "policy.yaml", c.PolicyYAML())
}
