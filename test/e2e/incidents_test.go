//go:build e2e

package e2e

import (
	"testing"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/test/sandbox"
)

// The slowest comes first: Karpenter remembers for a minute that a selector matched nothing.
func TestDiscoveryTagOnTheCluster(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandbox.Options{})
	s.TagClusterForDiscovery()
	s.start()
	s.await("Karpenter finds no subnet", s.has(s.NodeClass("default"), "SubnetsReady=False/SubnetsNotFound"))
	s.await("Karpenter finds no group", s.has(s.NodeClass("default"), "SecurityGroupsReady=False/SecurityGroupsNotFound"))
	s.await("the class is not Ready", s.has(s.NodeClass("default"), "Ready=False"))

	s.repair()
	s.wantNodeToComeAndGo()
}

func TestProfileHoldsTheClustersRole(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandbox.Options{AuthMode: sandbox.ConfigMapMode})
	s.LaunchWithClusterRole()
	s.table.otherRoles = []string{s.ClusterRole}
	s.start()
	stuck := s.launch()
	s.awaitStuck(stuck, errUnauthorized)

	repair := s.repair()
	s.awaitStuck(stuck, errUnauthorized) // the cluster's role must stay out
	s.RunPrinted(repair.Finding("ClassUsesWrongRole").Snippet)
	s.table.add(s)
	s.deleteClaim(stuck)
	s.awaitRemoval(stuck)
	s.wantNodeToComeAndGo()
}

func TestControllerPolicyPredatesInstanceProfiles(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandbox.Options{})
	s.OutdateControllerPolicy()
	s.start()
	s.await("Karpenter may not read an instance profile", s.controller.wasDenied("iam:GetInstanceProfile"))
	s.await("Karpenter may not describe the cluster", s.controller.wasDenied("eks:DescribeCluster"))
	s.await("the class is not Ready", s.has(s.NodeClass("default"), "Ready=False"))

	s.repair()
	s.wantNodeToComeAndGo()
}

func TestClassRoleIsNotMappedAndTheOperatorMapsIt(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandbox.Options{AuthMode: sandbox.ConfigMapMode})
	s.MapFormerNodeRole()
	s.start()
	claim := s.launch()
	s.awaitStuck(claim, errUnauthorized)

	s.Kube.InstallPolicyCRD()
	s.Policy.Spec.Mode = v1alpha1.ModeEnforce
	s.Kube.Apply(s.PolicyYAML())
	operator := s.Start("operator", "--allow-writes=access", "--allowed-roles="+s.NodeRole, "--health-probe-bind-address=0", "--metrics-bind-address=0")
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the operator's log:\n%s", operator.Output())
		}
	})
	s.awaitNode(claim)
	s.await("the policy is Ready", s.has(sandbox.Object("nodejoin.io/v1alpha1", "NodeJoinPolicy", "default"), "Ready=True"))
	s.deleteClaim(claim)
	s.awaitRemoval(claim)
}

func TestNodeRoleHasOnlySSMAndIsNotMapped(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandbox.Options{})
	s.LeaveNodeRoleOnlySSM()
	s.UnmapNodeRole()
	s.start()
	claim := s.launch()
	s.awaitStuck(claim, errNoKubelet)

	// The reporter's half of a fix uncovers the second fault.
	s.Attach(s.NodeRole, "AmazonEKSWorkerNodePolicy")
	s.awaitStuck(claim, errUnauthorized)
	s.Detach(s.NodeRole, "AmazonEKSWorkerNodePolicy")

	s.repair()
	s.awaitNode(claim)
	s.wantClean()
	s.deleteClaim(claim)
	s.awaitRemoval(claim)
}

func TestTerminationDependsOnTheNameTag(t *testing.T) {
	t.Parallel()
	s := newSite(t, sandbox.Options{AuthMode: sandbox.APIMode})
	s.TerminateOnlyByName()
	s.start()
	claim := s.launch()
	s.awaitNode(claim)
	s.deleteClaim(claim)
	s.await("Karpenter may not terminate the instance", s.controller.wasDenied("ec2:TerminateInstances"))
	if state := s.instance(claim).State.Name; state != ec2types.InstanceStateNameRunning {
		t.Fatalf("the instance is %s before the repair", state)
	}

	s.repair()
	s.awaitRemoval(claim)
	s.wantClean()
}
