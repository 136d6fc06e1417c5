package install

import (
	"strings"
	"testing"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/test/sandbox"
)

// AWS allows the Job everything here, so that only nodejoin's own guards stand in the way.
func TestPolicyGainsNothingThroughTheJob(t *testing.T) {
	c := sandbox.New(t)
	admin := c.CreateRole("admin", sandbox.ServiceTrust("ec2.amazonaws.com"))
	other := sandbox.New(t, sandbox.Options{Name: "other", Cloud: c.Cloud})
	other.UnmapNodeRole()
	other.Untag(sandbox.DiscoveryTag, other.PrivateSubnets...)
	// The globs match the other cluster's roles too.
	job := deploy(t, c, chart(t, "{repairJob: {enabled: true, hook: false, allowedRoles: ['Karpenter*', nodejoin]}}"), "Job")
	c.CreateRole(sandbox.OwnRole, sandbox.ServiceTrust("ec2.amazonaws.com"))

	type spec = v1alpha1.NodeJoinPolicySpec
	withNodeRole := func(role v1alpha1.NodeRole) func(*spec) {
		return func(s *spec) { s.NodeRoles = append(s.NodeRoles, role) }
	}
	for name, test := range map[string]struct {
		edit func(*spec)
		want string
	}{
		"a node role that is not allowed":                            {withNodeRole(v1alpha1.NodeRole{Role: admin}), "--allowed-roles=admin"},
		"that role, through aws-auth":                                {withNodeRole(v1alpha1.NodeRole{Role: admin, Access: v1alpha1.AccessAwsAuth}), "--allowed-roles=admin"},
		"that role, behind a path that is allowed":                   {withNodeRole(v1alpha1.NodeRole{Role: c.RoleARN("Karpenter/admin")}), "admin"},
		"nodejoin's own role":                                        {withNodeRole(v1alpha1.NodeRole{Role: sandbox.OwnRole}), "NodeRoleForbidden"},
		"an allowed role that is not Karpenter's, as the controller": {func(s *spec) { s.Controller.Role = other.NodeRole }, other.NodeRole},
		"a managed policy":                                           {func(s *spec) { s.NodeRoles[0].ManagedPolicies = []string{"AdministratorAccess"} }, "--allow-writes=custom-iam"},
		"a statement": {func(s *spec) {
			s.Controller.ExtraStatements = []v1alpha1.Statement{{Actions: []string{"iam:CreateUser"}, Resources: []string{"*"}}}
		}, "--allow-writes=custom-iam"},
		"a tag key that is not allowed":         {func(s *spec) { s.Discovery.Tags = map[string]string{"kubernetes.io/role/elb": "1"} }, "--allowed-tag-keys=kubernetes.io/role/elb"},
		"another cluster's subnet":              {func(s *spec) { s.Discovery.Subnets[0].ID = other.PrivateSubnets[0] }, other.PrivateSubnets[0]},
		"another cluster":                       {func(s *spec) { *s = other.Policy.Spec }, "WrongCluster"},
		"another cluster, and a role to assume": {func(s *spec) { *s = other.Policy.Spec; s.AssumeRole = admin }, "WrongCluster"},
	} {
		sound := c.Policy.DeepCopy()
		test.edit(&c.Policy.Spec)
		c.Kube.Delete(sound)
		c.Kube.Apply(c.PolicyYAML())
		c.Policy = sound
		if r := c.Run(append(job.args(), "--output=json")...); len(r.Writes) > 0 || r.Exit == 0 || !strings.Contains(r.Stdout, test.want) {
			t.Errorf("%s: want no write, and a report with %q\n%s", name, test.want, r)
		}
	}
	for _, call := range c.Cloud.Calls() {
		if call.Name() == "sts:AssumeRole" {
			t.Error("the Job assumed a role that a policy named")
		}
	}
}

func TestReportOnlyInstallsSeeDriftAndCannotWrite(t *testing.T) {
	c := sandbox.New(t, sandbox.Options{AuthMode: sandbox.ConfigMapMode})
	c.UsePodIdentity()
	c.UseLeastPolicy("--cluster", c.Name)
	report := deploy(t, c, installs(t)["config/drift-report"], "CronJob")
	if r := c.Run(report.args()...); r.Exit != 0 {
		t.Fatalf("want a sound cluster\n%s", r)
	}
	breakEachConcern(c)
	if r := c.Run(report.args()...); r.Exit != 1 || len(r.Writes) > 0 || len(c.Cloud.Denials()) > 0 || !strings.Contains(r.Stdout, "NodeRoleNotMapped") {
		t.Fatalf("want a report of the drift; IAM refused %v\n%s", c.Cloud.Denials(), r)
	}

	// Even with every guard lifted, RBAC and IAM refuse each write.
	before := c.Plan()
	for name, kind := range map[string]string{"config/drift-report": "CronJob", "config/default": "Deployment"} {
		deploy(t, c, installs(t)[name], kind)
		r := c.Run("repair", "--yes", "--allow-writes=access,iam,tags,custom-iam,risky,recheck", "--allowed-roles=*", "--timeout=1s")
		if tried := strings.Join(r.Writes, " "); r.Exit != 2 || !strings.Contains(tried, "aws-auth") || !strings.Contains(tried, "iam:") {
			t.Errorf("%s: want writes to aws-auth and IAM tried in vain\n%s", name, r)
		}
		if after := c.Plan(); after.Policies[0].Digest != before.Policies[0].Digest {
			t.Errorf("%s: the cluster has changed\n%s", name, after)
		}
	}
}
