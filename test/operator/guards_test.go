package operator

import (
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/test/sandbox"
)

func (in *install) wantWithheld(s status, action, flag string) {
	in.t.Helper()
	if !strings.Contains(s.withheld(action), flag) {
		in.t.Errorf("want %s withheld for lack of %s, got %+v", action, flag, s.Changes)
	}
}

func TestTheDefaultInstallCannotWrite(t *testing.T) {
	t.Parallel()
	in := newInstall(t, withAwsAuth).confine()
	in.breakEveryConcern()
	in.start()
	in.create("default", v1alpha1.ModeEnforce)

	s := in.awaitReady("default", drifted)
	in.wantWithheld(s, "AddAwsAuthRow", "--allow-writes=access --allowed-roles="+in.NodeRole)
	in.wantWithheld(s, "AttachRolePolicy", "--allow-writes=iam")
	in.wantWithheld(s, "GrantPermissions", "--allowed-roles="+in.ControllerRole)
	in.wantWithheld(s, "CreateTags", "--allow-writes=tags")
	if s.Summary.Withheld != s.Summary.Changes || s.Summary.Unknown > 0 {
		t.Errorf("want everything read, and every change withheld: %+v", s.Summary)
	}
	in.wantRepairs()

	// Nor would its credentials let it.
	for _, write := range []authorizationv1.ResourceAttributes{
		{Verb: "update", Resource: "configmaps", Namespace: "kube-system", Name: "aws-auth"},
		{Verb: "patch", Resource: "configmaps", Namespace: "kube-system", Name: "aws-auth"},
		{Verb: "create", Resource: "configmaps", Namespace: "kube-system"},
		{Verb: "patch", Group: "karpenter.k8s.aws", Resource: "ec2nodeclasses"},
		{Verb: "patch", Group: "nodejoin.io", Resource: "nodejoinpolicies"},
	} {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: "system:serviceaccount:" + namespace + ":nodejoin", ResourceAttributes: &write,
		}}
		if check(t, in.Kube.Client.Create(t.Context(), review)); review.Status.Allowed {
			t.Errorf("RBAC allows %+v", write)
		}
	}
	asOperator := iam.NewFromConfig(in.Cloud.ConfigFor(in.AccessKey, in.Region))
	_, err := asOperator.AttachRolePolicy(t.Context(), &iam.AttachRolePolicyInput{
		RoleName: &in.NodeRole, PolicyArn: new("arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy"),
	})
	if err == nil || !strings.Contains(err.Error(), "AccessDenied") {
		t.Errorf("want IAM to refuse a write, got %v", err)
	}
	in.Cloud.ResetCalls()
}

// The operator's AWS key may do anything here, so that only its own guards stand in the way.
func TestAPolicyGainsNothingBeyondTheFlags(t *testing.T) {
	t.Parallel()
	in := newInstall(t, sandbox.Options{}, "access", "iam", "tags")
	in.CreateRole("Outsider", sandbox.ServiceTrust("ec2.amazonaws.com"))
	other := sandbox.New(t, sandbox.Options{Name: "other", Cloud: in.Cloud, AuthMode: sandbox.APIMode})
	other.UnmapNodeRole()
	other.Untag(sandbox.DiscoveryTag, other.PrivateSubnets[0])
	operator := in.start("--allowed-roles=Karpenter*")
	sound := in.Policy.Spec

	try := func(name string, edit func(*v1alpha1.NodeJoinPolicySpec), ready string) status {
		t.Helper()
		in.Policy.Spec = *sound.DeepCopy()
		edit(&in.Policy.Spec)
		in.create(name, v1alpha1.ModeEnforce)
		s := in.awaitReady(name, ready)
		in.wantRepairs()
		in.Kube.Delete(policyNamed(name))
		return s
	}

	s := try("role", func(spec *v1alpha1.NodeJoinPolicySpec) {
		spec.NodeRoles = append(spec.NodeRoles, v1alpha1.NodeRole{Role: "Outsider"})
	}, drifted)
	for _, action := range []string{"CreateAccessEntry", "AttachRolePolicy", "GrantPermissions"} {
		in.wantWithheld(s, action, "--allowed-roles=Outsider")
	}

	s = try("tag-key", func(spec *v1alpha1.NodeJoinPolicySpec) { spec.Discovery.Tags = map[string]string{"team": "mine"} }, drifted)
	in.wantWithheld(s, "CreateTags", "--allowed-tag-keys=team")

	s = try("custom", func(spec *v1alpha1.NodeJoinPolicySpec) {
		spec.NodeRoles[0].ManagedPolicies = []string{"AdministratorAccess"}
		spec.Controller.ExtraStatements = []v1alpha1.Statement{{Actions: []string{"s3:GetObject"}, Resources: []string{"*"}}}
		spec.AssumeRole = in.RoleARN("Admin")
	}, drifted)
	in.wantWithheld(s, "AttachRolePolicy", "--allow-writes=custom-iam")
	in.wantWithheld(s, "GrantPermissions", "--allow-writes=custom-iam")
	if slices.ContainsFunc(in.Cloud.Calls(), func(c sandbox.Call) bool { return c.Action == "AssumeRole" }) {
		t.Error("the operator assumed a role that a policy names")
	}

	s = try("cluster", func(spec *v1alpha1.NodeJoinPolicySpec) { *spec = other.Policy.Spec }, "False/WrongCluster")
	if s.condition("Stalled") != "True/WrongCluster" || len(s.Changes) == 0 || s.Summary.Withheld != s.Summary.Changes {
		t.Errorf("want a stalled policy whose changes are all withheld: %+v", s)
	}

	s = try("nowhere", func(spec *v1alpha1.NodeJoinPolicySpec) { spec.ClusterName = "typo" }, "False/ClusterNotFound")
	if s.condition("Stalled") != "True/ClusterNotFound" || s.condition("AccessReady") != "Unknown/NotChecked" {
		t.Errorf("want a stalled policy that claims nothing about access: %+v", s)
	}
	operator.settle()
	in.wantRepairs()
}

func TestTwoPoliciesDoNotFightOverARole(t *testing.T) {
	t.Parallel()
	in := newInstall(t, sandbox.Options{}, "access").confine()
	in.UnmapNodeRole()
	// The name decides between two that were created in the same second. One of them leaves the region to the SDK.
	in.Policy.Spec.NodeRoles[0].Access = v1alpha1.AccessAwsAuth
	in.create("first", v1alpha1.ModeEnforce)
	in.Policy.Spec.Region = ""
	in.Policy.Spec.NodeRoles[0] = v1alpha1.NodeRole{Role: in.RoleARN(in.NodeRole), Access: v1alpha1.AccessEntry}
	in.create("second", v1alpha1.ModeEnforce)
	operator := in.start(ownRoles)

	in.awaitReady("first", healthy)
	s := in.awaitReady("second", "False/RoleConflict")
	if s.condition("Stalled") != "True/RoleConflict" || !strings.Contains(s.finding("RoleConflict").Message, "first") {
		t.Errorf("want it stalled, naming the other: %+v", s)
	}
	operator.settle()
	in.wantRepairs("update configmaps")
	if operator.metric("nodejoin_policy_stalled", `policy="second"`) != 1 || operator.metric("nodejoin_policy_stalled") != 1 {
		t.Errorf("want only the second stalled:\n%s", operator.scrape())
	}

	in.Kube.Delete(policyNamed("first"))
	if s := in.awaitReady("second", healthy); s.condition("Stalled") != "" {
		t.Errorf("it is still stalled: %+v", s)
	}
	in.wantRepairs("eks:CreateAccessEntry", "update configmaps")
}
