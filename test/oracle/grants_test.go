package oracle_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/nodejoin/nodejoin/internal/iampolicy"
	"github.com/nodejoin/nodejoin/internal/karpenter"
	"github.com/nodejoin/nodejoin/internal/snapshot"
	"github.com/nodejoin/nodejoin/test/oracle"
)

const (
	nodeRole = "arn:aws:iam::111122223333:role/nodes"
	instance = "arn:aws:ec2:us-west-2:111122223333:instance/i-0abc"
	template = "arn:aws:ec2:us-west-2:111122223333:launch-template/lt-0abc"
)

// releases are the first of each way in which Karpenter has tagged.
var releases = []string{"0.5.0", "0.8.0", "0.14.0", "0.28.0", "0.32.0", "0.33.0", "1.0.0", "1.7.0", "1.15.0"}

// everythingAsked has every feature switched on.
func everythingAsked(t *testing.T, release string) []karpenter.Request {
	t.Helper()
	version, err := karpenter.ParseVersion(release)
	if err != nil {
		t.Fatal(err)
	}
	site := karpenter.Site{
		Version: version, Partition: "aws", Region: "us-west-2", Account: "111122223333", Cluster: "demo",
		Settings: snapshot.Install{InterruptionQueue: "demo", ZonalShift: true, FeatureGates: map[string]bool{"RebootForRepair": true}},
	}
	launcher := karpenter.AssumedLauncher("nodes", "")
	launcher.Class.CapacityReservations, launcher.Class.PlacementGroup = true, true
	return append(slices.Concat(site.Requests(), site.RequestsFor(launcher), site.UseSubnet(karpenter.Selected{}), site.UseGroup(karpenter.Selected{}),
		site.UseKey("arn:aws:kms:us-west-2:111122223333:key/k")), site.PassRole(nodeRole))
}

func policyFor(requests []karpenter.Request) []string {
	var grants []karpenter.Grant
	for _, request := range requests {
		grants = append(grants, request.Grant())
	}
	return []string{iampolicy.Render(karpenter.Combine(grants)...)}
}

// keyPolicyFor leaves the decision on a key to the role's own policies.
func keyPolicyFor(action string) string {
	if !strings.HasPrefix(action, "kms:") {
		return ""
	}
	return iampolicy.Render(iampolicy.Statement{
		Principal: map[string]iampolicy.List{"AWS": {"arn:aws:iam::111122223333:root"}}, Action: iampolicy.List{"kms:*"}, Resource: iampolicy.List{"*"},
	})
}

// The outside evaluator holds each request against AWS's reference, and drops a key that AWS would not supply.
func TestGrantsAllowWhatTheyAreFor(t *testing.T) {
	outside, filled := start(t), strings.NewReplacer(iampolicy.AnyID, "1", iampolicy.AnyName, "x")
	for _, release := range releases {
		requests := everythingAsked(t, release)
		policies := policyFor(requests)
		for _, request := range requests {
			q := oracle.Question{Principal: caller, Action: request.Action, Resource: filled.Replace(request.Resource), Policies: policies, Context: map[string][]string{}}
			q.ResourcePolicy = keyPolicyFor(q.Action)
			for _, key := range request.Context {
				for _, value := range key.Values {
					q.Context[key.Name] = append(q.Context[key.Name], filled.Replace(value))
				}
			}
			if answer, err := outside.Ask(q); err != nil || answer.Decision != oracle.Allowed {
				t.Errorf("%s: %s on %s: %v, %v", release, q.Action, q.Resource, answer, err)
			}
		}
	}
}

// marked gives the keys for Karpenter's tags of every age, as a cluster's resources or requests carry them.
func marked(prefix, cluster string, more ...string) map[string][]string {
	keys := map[string][]string{}
	pairs := []string{
		"kubernetes.io/cluster/" + cluster, "owned", "karpenter.sh/cluster/" + cluster, "owned", "karpenter.k8s.aws/cluster", cluster,
		"karpenter.sh/nodepool", "p", "karpenter.sh/provisioner-name", "p", "karpenter.k8s.aws/ec2nodeclass", "c", "topology.kubernetes.io/region", "us-west-2",
	}
	for pair := range slices.Chunk(pairs, 2) {
		keys[prefix+pair[0]] = pair[1:]
	}
	for pair := range slices.Chunk(more, 2) {
		keys[pair[0]] = pair[1:]
	}
	return keys
}

func TestGrantsReachNothingElse(t *testing.T) {
	const has, asks = "aws:ResourceTag/", "aws:RequestTag/"
	toEC2 := map[string][]string{"iam:PassedToService": {"ec2.amazonaws.com"}}
	nodeGroup := map[string][]string{has + "kubernetes.io/cluster/demo": {"owned"}, "aws:TagKeys": {"Name"}}
	forbidden := map[string]oracle.Question{
		"terminate another cluster's node":     {Action: "ec2:TerminateInstances", Resource: instance, Context: marked(has, "other")},
		"reboot it":                            {Action: "ec2:RebootInstances", Resource: instance, Context: marked(has, "other")},
		"rename it":                            {Action: "ec2:CreateTags", Resource: instance, Context: marked(has, "other", "aws:TagKeys", "Name")},
		"delete another cluster's template":    {Action: "ec2:DeleteLaunchTemplate", Resource: template, Context: marked(has, "other")},
		"terminate a node group's node":        {Action: "ec2:TerminateInstances", Resource: instance, Context: nodeGroup},
		"rename that":                          {Action: "ec2:CreateTags", Resource: instance, Context: nodeGroup},
		"terminate an untagged instance":       {Action: "ec2:TerminateInstances", Resource: instance},
		"tag an instance as its own":           {Action: "ec2:CreateTags", Resource: instance, Context: marked(asks, "demo", "aws:TagKeys", "kubernetes.io/cluster/demo")},
		"hand its node to another cluster":     {Action: "ec2:CreateTags", Resource: instance, Context: marked(has, "demo", "aws:TagKeys", "kubernetes.io/cluster/other")},
		"reach a namesake in another region":   {Action: "ec2:TerminateInstances", Resource: strings.Replace(instance, "us-west-2", "eu-west-1", 1), Context: marked(has, "demo")},
		"launch for another cluster":           {Action: "ec2:RunInstances", Resource: instance, Context: marked(asks, "other")},
		"pass another role":                    {Action: "iam:PassRole", Resource: nodeRole + "2", Context: toEC2},
		"pass the node role to Lambda":         {Action: "iam:PassRole", Resource: nodeRole, Context: map[string][]string{"iam:PassedToService": {"lambda.amazonaws.com"}}},
		"empty a like-named cluster's profile": {Action: "iam:RemoveRoleFromInstanceProfile", Resource: "arn:aws:iam::111122223333:instance-profile/demo_2_1", Context: marked(has, "demo_2")},
		"tag a profile as its own":             {Action: "iam:TagInstanceProfile", Resource: "arn:aws:iam::111122223333:instance-profile/demo_1", Context: marked(asks, "demo")},
		"read a private parameter":             {Action: "ssm:GetParameter", Resource: "arn:aws:ssm:us-west-2:111122223333:parameter/db"},
		"drain another queue":                  {Action: "sqs:DeleteMessage", Resource: "arn:aws:sqs:us-west-2:111122223333:demo2"},
		"decrypt outside EBS":                  {Action: "kms:Decrypt", Resource: "arn:aws:kms:us-west-2:111122223333:key/k"},
	}
	outside := start(t)
	for _, release := range releases {
		// Before 0.14 a template has no cluster's tag, which is why that grant is Custom.
		policies := policyFor(slices.DeleteFunc(everythingAsked(t, release), func(r karpenter.Request) bool {
			return r.Grant().Custom && strings.HasPrefix(r.Action, "ec2:")
		}))
		ask := func(q oracle.Question) string {
			q.Principal, q.Policies, q.ResourcePolicy = caller, policies, keyPolicyFor(q.Action)
			answer, err := outside.Ask(q)
			if err != nil {
				t.Fatal(err)
			}
			return answer.Decision
		}
		if ask(oracle.Question{Action: "ec2:TerminateInstances", Resource: instance, Context: marked(has, "demo")}) != oracle.Allowed {
			t.Errorf("%s cannot terminate its own node, so the refusals below prove nothing", release)
		}
		for name, q := range forbidden {
			if ask(q) == oracle.Allowed {
				t.Errorf("the grants for %s let it %s", release, name)
			}
		}
	}
}
