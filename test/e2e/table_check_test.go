//go:build e2e

package e2e

import (
	"testing"

	"github.com/nodejoin/nodejoin/internal/karpenter"
	"github.com/nodejoin/nodejoin/internal/snapshot"
	"github.com/nodejoin/nodejoin/test/sandbox"
)

func TestARequestThatTheTableLacksIsNoticed(t *testing.T) {
	where := karpenter.Site{Version: karpenter.Newest, Partition: "aws", Region: "us-west-2", Account: "111122223333", Cluster: "demo"}
	class := snapshot.NodeClass{Ref: snapshot.Ref{Kind: snapshot.KindEC2NodeClass, Name: "default"}}
	known := table{requests: where.RequestsFor(karpenter.Launcher{Class: class, Pool: "default"})}
	const pool = "aws:RequestTag/karpenter.sh/nodepool"
	fleet := func() sandbox.Check {
		return sandbox.Check{Action: "ec2:CreateFleet", Resource: "arn:aws:ec2:us-west-2:111122223333:fleet/fleet-0a", Context: map[string][]string{
			"aws:RequestTag/eks:eks-cluster-name": {"demo"}, "aws:RequestTag/karpenter.k8s.aws/ec2nodeclass": {"default"},
			pool: {"default"}, "aws:RequestTag/kubernetes.io/cluster/demo": {"owned"},
			"aws:TagKeys": {"eks:eks-cluster-name", "karpenter.k8s.aws/ec2nodeclass", "karpenter.sh/nodepool", "kubernetes.io/cluster/demo"},
		}}
	}
	if !known.covers(fleet()) {
		t.Fatal("a fleet is not covered")
	}
	for name, change := range map[string]func(*sandbox.Check){
		"another action":   func(c *sandbox.Check) { c.Action = "ec2:ModifyFleet" },
		"another resource": func(c *sandbox.Check) { c.Resource = "arn:aws:ec2:us-west-2:111122223333:key-pair/key-0a" },
		"another value":    func(c *sandbox.Check) { c.Context[pool] = []string{"other"} },
		"one tag more":     func(c *sandbox.Check) { c.Context["aws:RequestTag/Name"] = []string{"node"} },
		"one tag less":     func(c *sandbox.Check) { delete(c.Context, pool) },
	} {
		check := fleet()
		if change(&check); known.covers(check) {
			t.Errorf("a request with %s counts as covered", name)
		}
	}
}
