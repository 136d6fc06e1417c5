package scenarios

import (
	"slices"
	"strings"
	"testing"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

// wantNamed checks that a finding's text holds each of the words.
func wantNamed(t *testing.T, finding sandbox.Finding, words ...string) {
	t.Helper()
	text := strings.Join(append([]string{finding.Subject, finding.Message, finding.Fix}, finding.Evidence...), "\n")
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("want %q in %s:\n%s", word, finding.Code, text)
		}
	}
}

func TestIncidentAProfileHoldsTheClustersRole(t *testing.T) {
	c := sandbox.New(t, sandbox.Options{AuthMode: sandbox.ConfigMapMode})
	c.LaunchWithClusterRole()
	rows := c.MapRoles()

	plan, _ := wantPartlyMended(t, c, []string{"ClassUsesWrongRole", "DeclaredProfileIncomplete"}, []string{"ClassUsesWrongRole"})
	wantNamed(t, plan.Finding("ClassUsesWrongRole"), sandbox.WrongProfile, c.ClusterRole)
	if c.MapRoles() != rows {
		t.Errorf("aws-auth was changed:\n%s", c.MapRoles())
	}
	c.RunPrinted(plan.Finding("ClassUsesWrongRole").Snippet)
	wantSound(t, c)
}

func TestIncidentBPolicyPredatesInstanceProfiles(t *testing.T) {
	c := sandbox.New(t, sandbox.Options{Karpenter: "0.32.0", AuthMode: sandbox.ConfigMapMode})
	c.OutdateControllerPolicy()
	c.SetKarpenterEnv("CLUSTER_ENDPOINT", "")
	missing := []string{
		"eks:DescribeCluster", "iam:GetInstanceProfile", "iam:CreateInstanceProfile", "iam:TagInstanceProfile",
		"iam:AddRoleToInstanceProfile", "iam:RemoveRoleFromInstanceProfile", "iam:DeleteInstanceProfile",
	}

	plan, repair := wantMended(t, c, "ControllerPermissionMissing")
	wantNamed(t, plan.Finding("ControllerPermissionMissing"), missing...)
	if repair.Writes[0] != "iam:PutRolePolicy" || len(c.Cloud.Writes()) != 1 {
		t.Errorf("want one new policy, and the old one as it was, got %v", repair.Writes)
	}
	if !c.Allows(c.RoleARN(c.ControllerRole), "eks:DescribeCluster", c.ARN) {
		t.Error("the outside evaluator still denies eks:DescribeCluster")
	}
}

func TestIncidentCClassRoleIsNotTheMappedOne(t *testing.T) {
	c := sandbox.New(t, sandbox.Options{Karpenter: "0.32.0", AuthMode: sandbox.ConfigMapMode})
	c.MapFormerNodeRole()
	rows, declared := c.MapRoles(), c.Policy.Spec.NodeRoles[0].Role

	c.Policy.Spec.NodeRoles[0].Role = sandbox.FormerNodeRole
	c.Policy.Spec.Controller = nil
	undeclared := wantReported(t, c, "NodeRoleNotMapped")
	wantNamed(t, undeclared.Finding("NodeRoleNotMapped"), c.NodeRole, "EC2NodeClass/default")

	c.Policy.Spec.NodeRoles[0].Role = declared
	wantMended(t, c, "NodeRoleNotMapped")
	if added, kept := strings.CutPrefix(c.MapRoles(), rows); !kept || !strings.Contains(added, c.RoleARN(c.NodeRole)) {
		t.Errorf("want the old rows and one more, got\n%s", c.MapRoles())
	}
}

func TestIncidentDRoleHasOnlySSMAndIsNotMapped(t *testing.T) {
	c := sandbox.New(t)
	c.LeaveNodeRoleOnlySSM()
	c.UnmapNodeRole()
	before := c.Attached(c.NodeRole)

	wantMended(t, c, "NodeRoleLacksPermissions", "NodeRoleNotMapped")
	if after := c.Attached(c.NodeRole); !slices.Contains(after, before[0]) || len(after) != 1+len(sandbox.NodePolicies) {
		t.Errorf("want SSM's policy and a node's, got %v", after)
	}
	if !c.EntryAdmits(c.NodeRole) {
		t.Error("no access entry admits the role")
	}
}

func TestIncidentETerminationDependsOnTheNameTag(t *testing.T) {
	c := sandbox.New(t)
	c.TerminateOnlyByName()

	c.PatchClass(`tags: {Name: karpenter-workers}`)
	wantSound(t, c)

	c.PatchClass(`tags: {Name: workers}`)
	plan, _ := wantMended(t, c, "ControllerPermissionMissing")
	wantNamed(t, plan.Finding("ControllerPermissionMissing"), "ec2:TerminateInstances", "ec2:ResourceTag/Name", "*karpenter*", "workers")
	if c.Allows(c.RoleARN(c.ControllerRole), "ec2:TerminateInstances", "arn:aws:ec2:us-west-2:111122223333:instance/i-0123456789abcdef0") {
		t.Error("the controller may now terminate an instance that is not the cluster's")
	}
}

func TestIncidentJDiscoveryTagIsOnTheCluster(t *testing.T) {
	c := sandbox.New(t)
	c.TagClusterForDiscovery()
	declared := c.Policy.Spec.Discovery

	c.Policy.Spec.Discovery = nil
	undeclared := wantReported(t, c, "SelectorMatchesNothing")
	wantNamed(t, undeclared.Finding("SelectorMatchesNothing"), sandbox.DiscoveryTag, "EC2NodeClass/default")

	c.Policy.Spec.Discovery = declared
	wantMended(t, c, "DiscoveryTagMissing", "SelectorMatchesNothing")
	for _, id := range []string{c.PrivateSubnets[0], c.PrivateSubnets[1], c.ClusterSecurityGroup, c.PublicSubnet} {
		if tagged := c.Tags(id)[sandbox.DiscoveryTag] == c.Name; tagged == (id == c.PublicSubnet) {
			t.Errorf("%s is tagged: %t", id, tagged)
		}
	}
}
