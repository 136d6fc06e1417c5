package reconcile

import (
	"testing"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/internal/snapshot"
	"github.com/nodejoin/nodejoin/internal/snapshot/snapshottest"
)

var (
	permissionError   = []string{"error ControllerPermissionMissing"}
	permissionWarning = []string{"warning ControllerPermissionMissing"}
	oneGrant          = []string{"GrantPermissions"}
)

func lackingActions(then func(*world), actions ...string) func(*world) {
	return func(w *world) {
		w.controllerMay(allowAllBut(actions...))
		if then != nil {
			then(w)
		}
	}
}

func allowedOnlyIf(action, condition string, then func(*world)) func(*world) {
	return func(w *world) {
		w.controllerMay(allowAllBut(action), `{"Sid":"Narrow","Effect":"Allow","Action":"`+action+`","Resource":"*","Condition":`+condition+`}`)
		if then != nil {
			then(w)
		}
	}
}

func TestControllerRequestsFollowVersionAndSettings(t *testing.T) {
	release := func(version string) func(*world) { return func(w *world) { w.runsRelease(version) } }
	runControllerScenarios(t, map[string]scenario{
		"B: every missing action is in one finding and one change": {
			given:    lackingActions(release("0.32.1"), "iam:*InstanceProfile", "eks:DescribeCluster"),
			findings: permissionError, changes: oneGrant,
			says: []string{"eks:DescribeCluster, iam:AddRoleToInstanceProfile, iam:CreateInstanceProfile, iam:DeleteInstanceProfile, " +
				"iam:GetInstanceProfile, iam:RemoveRoleFromInstanceProfile or iam:TagInstanceProfile", ownPolicyName},
		},
		"the same policy serves 0.31 with a given endpoint": {
			given: lackingActions(func(w *world) {
				w.runsRelease("0.31.0")
				w.install().ClusterEndpoint = w.Cluster.Value.Endpoint
			}, "iam:*InstanceProfile", "eks:DescribeCluster"),
		},
		"a declared version must work beside the running one": {
			given: lackingActions(func(w *world) {
				w.runsRelease("1.6.0")
				w.policy.Spec.Controller.Version = "1.7"
			}, "iam:ListInstanceProfiles"),
			findings: permissionWarning, changes: oneGrant, says: []string{"Karpenter 1.7.0 cannot"},
		},
		"1.6 lists no profiles":            {given: lackingActions(release("1.6.0"), "iam:ListInstanceProfiles")},
		"an isolated VPC reads no prices":  {given: lackingActions(func(w *world) { w.install().IsolatedVPC = true }, "pricing:*", "iam:ListInstanceProfiles")},
		"no queue needs no SQS":            {given: lackingActions(nil, "sqs:*")},
		"an AMI id needs no parameter":     {given: lackingActions(func(w *world) { w.class().AMITerms = []snapshot.AMITerm{{Term: snapshot.Term{ID: "ami-1"}}} }, "ssm:*")},
		"a hidden setting raises no alarm": {given: lackingActions(func(w *world) { w.install().Hidden = []snapshot.Setting{snapshot.SettingIsolatedVPC} }, "pricing:*")},
		"the running queue is granted by name": {
			given:    lackingActions(func(w *world) { w.install().InterruptionQueue = "events" }, "sqs:*"),
			findings: permissionError, changes: oneGrant, says: []string{"arn:aws:sqs:us-west-2:111122223333:events"},
		},
		"health checks resume only after a restart": {
			given:    lackingActions(nil, "ec2:DescribeInstanceStatus"),
			findings: permissionWarning, changes: oneGrant,
			says: []string{"needs a restart to try ec2:DescribeInstanceStatus", "kubectl -n kube-system rollout restart deployment/karpenter"},
		},
		"1.5 keeps a failed validation whatever its class's annotations": {
			given:    lackingActions(release("1.5.0"), "ec2:CreateFleet"),
			findings: permissionError, changes: oneGrant, says: []string{"needs a restart to try ec2:CreateFleet"},
		},
		"a newer release gets the newest rows and a warning": {
			given:    lackingActions(release("1.16.0"), "ec2:DescribeInstanceStatus"),
			findings: []string{"warning KarpenterNewerThanTable", "warning ControllerPermissionMissing"}, changes: oneGrant,
		},
		"a newer patch is known": {given: release("1.15.3")},
	})
}

func TestControllerConditions(t *testing.T) {
	const byName = `{"StringLike":{"ec2:ResourceTag/Name":["*karpenter*","*.compute.internal"]}}`
	named := func(name string) func(*world) {
		return func(w *world) { w.class().Tags = map[string]string{"Name": name} }
	}
	twoClasses := func(first, second string) func(*world) {
		return func(w *world) {
			named(first)(w)
			other := *w.class()
			other.Name, other.Tags = "other", map[string]string{"Name": second}
			w.Kubernetes.Classes.Value = append(w.Kubernetes.Classes.Value, other)
		}
	}
	runControllerScenarios(t, map[string]scenario{
		"E: the failing condition is shown": {
			given:    allowedOnlyIf("ec2:TerminateInstances", byName, named("workers")),
			findings: permissionError, changes: oneGrant,
			says: []string{"cannot remove nodes", `statement Narrow of by-hand needs ec2:ResourceTag/Name StringLike ["*karpenter*", "*.compute.internal"], and the request has "workers"`},
		},
		"a Name that meets it is left alone": {given: allowedOnlyIf("ec2:TerminateInstances", byName, named("karpenter-workers"))},
		"an instance that never joins never gets its Name": {
			given:    allowedOnlyIf("ec2:TerminateInstances", byName, nil),
			findings: permissionWarning, changes: oneGrant, says: []string{"instances that never join"},
		},
		"classes of one shape are told apart where a tag decides": {
			given:    allowedOnlyIf("ec2:TerminateInstances", byName, twoClasses("karpenter-a", "workers")),
			findings: permissionError, changes: oneGrant, says: []string{`the request has "workers"`},
		},
		"and raise no doubt when both pass": {given: allowedOnlyIf("ec2:TerminateInstances", byName, twoClasses("karpenter-a", "karpenter-b"))},
		"a list of pools fails the validation, which names none": {
			given:    allowedOnlyIf("ec2:CreateLaunchTemplate", `{"StringEquals":{"aws:RequestTag/karpenter.sh/nodepool":"default"}}`, nil),
			findings: permissionError, changes: oneGrant, says: []string{"cannot validate node classes"},
		},
		"unless dry runs are off": {
			given: allowedOnlyIf("ec2:CreateLaunchTemplate", `{"StringEquals":{"aws:RequestTag/karpenter.sh/nodepool":"default"}}`,
				func(w *world) { w.install().DisableDryRun = true }),
		},
		"a policy for 1.x stops 0.37, which lacks the tag": {
			given:    allowedOnlyIf("ec2:CreateLaunchTemplate", `{"StringEquals":{"aws:RequestTag/eks:eks-cluster-name":"demo"}}`, func(w *world) { w.runsRelease("0.37.0") }),
			findings: permissionError, changes: oneGrant, says: []string{"the request has no such key"},
		},
		"a key that cannot be known grants nothing": {
			given:    allowedOnlyIf("ec2:DescribeSubnets", `{"StringEquals":{"aws:SourceVpce":"vpce-1"}}`, nil),
			findings: []string{"info ControllerPermissionUncertain"}, says: []string{"aws:SourceVpce"},
		},
		"the role's own tags are known": {
			given: allowedOnlyIf("ec2:DescribeSubnets", `{"StringEquals":{"aws:PrincipalTag/team":"infra"}}`, func(w *world) {
				w.editRole(snapshottest.ControllerRole, func(r *snapshot.Role) { r.Tags = map[string]string{"team": "infra"} })
			}),
		},
	})
}

func TestControllerDenyAndBoundary(t *testing.T) {
	denying := func(rest string) func(*world) {
		return func(w *world) { w.controllerMay(allowEverything, `{"Sid":"Guard","Effect":"Deny",`+rest+`}`) }
	}
	bounded := func(statement string) func(*world) {
		return func(w *world) {
			w.editRole(snapshottest.ControllerRole, func(r *snapshot.Role) {
				r.Boundary = snapshot.Found(snapshot.Policy{Name: "limit", Document: documentOf(statement)})
			})
		}
	}
	runControllerScenarios(t, map[string]scenario{
		"a Deny is named, and not fought": {
			given:    denying(`"Action":"ec2:Terminate*","Resource":"*"`),
			findings: []string{"error ControllerDenied"}, says: []string{"statement Guard of by-hand"},
		},
		"a Deny of one selected subnet names it": {
			given:    denying(`"Action":"ec2:RunInstances","Resource":"arn:aws:ec2:*:*:subnet/subnet-0b"`),
			findings: []string{"error ControllerDenied"}, says: []string{"subnet/subnet-0b"},
		},
		"a Deny of a subnet that no class selects": {given: denying(`"Action":"ec2:RunInstances","Resource":"arn:aws:ec2:*:*:subnet/subnet-0p"`)},
		"a Deny of other VPCs": {
			given: denying(`"Action":"ec2:*","Resource":"arn:aws:ec2:*:*:subnet/*","Condition":{"ArnNotLike":{"ec2:Vpc":"arn:aws:ec2:*:*:vpc/vpc-0a"}}`),
		},
		"a Deny of other regions spares EC2, and stops only prices": {
			given:    denying(`"NotAction":"iam:*","Resource":"*","Condition":{"StringNotEquals":{"aws:RequestedRegion":"us-west-2"}}`),
			findings: []string{"warning ControllerDenied"}, says: []string{"pricing:GetProducts"},
		},
		"what a boundary keeps out is not granted": {
			given:    lackingActions(bounded(allowAllBut("ec2:CreateFleet")), "ec2:CreateFleet"),
			findings: []string{"error ControllerOutsideBoundary"}, says: []string{"the permissions boundary limit", "ec2:CreateFleet"},
		},
		"what it lets in is": {given: lackingActions(bounded(allowAllBut("s3:*")), "ec2:CreateFleet"), findings: permissionError, changes: oneGrant},
		"a wide boundary":    {given: bounded(allowAllBut("s3:*"))},
	})
}

func TestControllerPassRole(t *testing.T) {
	passing := func(resource string, then func(*world)) func(*world) {
		return func(w *world) {
			w.controllerMay(allowAllBut("iam:PassRole"), `{"Effect":"Allow","Action":"iam:PassRole","Resource":"`+resource+`"}`)
			w.IAM.Roles["other"] = snapshottest.Role(otherRoleARN, snapshottest.EC2Trust)
			then(w)
		}
	}
	peerDeclares := func(w *world) {
		peer := snapshottest.Policy()
		peer.Name, peer.Spec.Controller, peer.Spec.NodeRoles = "team", nil, []v1alpha1.NodeRole{{Role: "Other"}}
		w.peers = append(w.peers, peer)
	}
	cannot := []string{"error ControllerCannotPassRole"}
	runControllerScenarios(t, map[string]scenario{
		"PassRole for another role": {
			given: passing(otherRoleARN, func(*world) {}), findings: cannot, changes: oneGrant,
			says: []string{`covers only "` + otherRoleARN, "on " + snapshottest.NodeRole},
		},
		"PassRole by a pattern": {given: passing("arn:aws:iam::*:role/KarpenterNodeRole-*", func(*world) {})},
		"an undeclared role is never granted": {
			given:    passing(snapshottest.NodeRole, func(w *world) { w.class().Role = "Other" }),
			findings: cannot, says: []string{"No policy declares Other"},
		},
		"another policy's role is granted, with its path": {
			given:    passing(snapshottest.NodeRole, peerDeclares),
			findings: []string{"warning ControllerCannotPassRole"}, changes: oneGrant, says: []string{"on " + otherRoleARN},
		},
		"a role whose path is unread is not": {
			given: passing(snapshottest.NodeRole, func(w *world) {
				peerDeclares(w)
				w.IAM.Roles["other"] = snapshot.Failed[snapshot.Role]("throttled")
			}),
			findings: []string{"unknown ReadFailed"},
		},
		"the cluster's role is never granted, even if declared": {
			given: passing(snapshottest.NodeRole, func(w *world) {
				w.IAM.Roles["clusterrole-demo"] = snapshottest.Role(snapshottest.ClusterRole, "")
				w.policy.Spec.NodeRoles = append(w.policy.Spec.NodeRoles, v1alpha1.NodeRole{Role: snapshottest.ClusterRole})
			}),
		},
		"a role that the repair creates is granted in the same repair": {
			given: passing(otherRoleARN, func(w *world) {
				w.IAM.Roles["karpenternoderole-demo"], w.policy.Spec.NodeRoles[0].Create = snapshot.Absent[snapshot.Role](), true
			}),
			findings: cannot, changes: oneGrant,
		},
	})
}

func TestControllerWritesOnlyWhatIsDeclaredAndSeen(t *testing.T) {
	broken := func(then func(*world)) func(*world) { return lackingActions(then, "ec2:CreateFleet") }
	unknown := []string{"unknown ReadFailed"}
	runControllerScenarios(t, map[string]scenario{
		"an undeclared controller is only checked": {
			given: broken(func(w *world) { w.policy.Spec.Controller = nil }), findings: permissionError, says: []string{"role: KarpenterController-demo"},
		},
		"another policy's controller is left to it": {
			given: broken(func(w *world) {
				peer := snapshottest.Policy()
				peer.Name, peer.Spec.NodeRoles, w.policy.Spec.Controller = "platform", nil, nil
				w.peers = append(w.peers, peer)
			}),
		},
		"unread policies": {
			given: broken(func(w *world) {
				w.editRole(snapshottest.ControllerRole, func(r *snapshot.Role) { r.Policies = snapshot.Failed[[]snapshot.Policy]("denied") })
			}),
			findings: unknown,
		},
		"a policy that does not parse": {given: func(w *world) { w.controllerMay(`{"Effect":"Perhaps"}`) }, findings: unknown},
		"unread classes":               {given: broken(func(w *world) { w.Kubernetes.Classes = snapshot.Failed[[]snapshot.NodeClass]("denied") }), findings: unknown},
		"an unread Deployment":         {given: broken(func(w *world) { w.Kubernetes.Karpenter = snapshot.Failed[snapshot.Install]("denied") }), findings: unknown},
		"an unreachable API server":    {given: broken(func(w *world) { w.Kubernetes = snapshot.Kubernetes{Reach: snapshot.ReachUnreachable} })},
		"nodejoin's own role": {
			given:    broken(func(w *world) { w.Caller.Value = "arn:aws:sts::111122223333:assumed-role/KarpenterController-demo/x" }),
			findings: permissionError, changes: []string{"GrantPermissions (withheld)"},
		},
	})
}

func TestChainsNameTheController(t *testing.T) {
	if got := sound().plan().Chains[0].Controller; got != snapshottest.ControllerRole {
		t.Errorf("got %q", got)
	}
}
