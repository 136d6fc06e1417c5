package reconcile

import (
	"strings"
	"testing"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/internal/snapshot"
	"github.com/nodejoin/nodejoin/internal/snapshot/snapshottest"
)

var notTrusted = []string{"error ControllerNotTrusted"}

func mayEditTrust(w *world) { w.policy.Spec.Allow = []v1alpha1.RiskyRepair{v1alpha1.EditTrust} }

func irsaTrustWith(oldNew ...string) func(*world) {
	return func(w *world) { w.controllerTrusts(strings.NewReplacer(oldNew...).Replace(snapshottest.IRSATrust)) }
}

func TestIRSA(t *testing.T) {
	withoutSub := irsaTrustWith(`:sub"`, `"`)
	runControllerScenarios(t, map[string]scenario{
		"P: a key without :sub gets the right statement": {
			given: withoutSub, findings: notTrusted,
			says: []string{"the request has no such key", `:sub": "system:serviceaccount:kube-system:karpenter"`, "EditTrust"},
		},
		"EditTrust appends it":     {given: together(withoutSub, mayEditTrust), findings: notTrusted, changes: []string{"EditTrust"}},
		"but not to an undeclared": {given: together(withoutSub, mayEditTrust, func(w *world) { w.policy.Spec.Controller = nil }), findings: notTrusted},
		"nor against a Deny":       {given: together(irsaTrustWith("Allow", "Deny"), mayEditTrust), findings: notTrusted},
		"an old namespace":         {given: irsaTrustWith("kube-system", "karpenter"), findings: notTrusted, says: []string{`"system:serviceaccount:karpenter:karpenter", and the request has`}},
		"another cluster's issuer": {given: irsaTrustWith("0123456789ABCDEF", "FFFFFFFFFFFFFFFF"), findings: notTrusted},
		"a star under Equals":      {given: irsaTrustWith("kube-system", "*"), findings: notTrusted},
		"a star under Like":        {given: irsaTrustWith("kube-system", "*", "StringEquals", "StringLike")},
		"a key that cannot be known": {
			given:    together(irsaTrustWith(snapshottest.Issuer+":aud", "aws:SourceVpce"), mayEditTrust),
			findings: []string{"info ControllerIdentityUncertain"},
		},
		"no OIDC provider": {
			given:    func(w *world) { w.IAM.OIDCProvider = snapshot.Absent[snapshot.OIDCProvider]() },
			findings: []string{"error OIDCProviderMissing"}, says: []string{"--url https://" + snapshottest.Issuer},
		},
		"a provider for another audience": {given: func(w *world) { w.IAM.OIDCProvider.Value.Audiences = []string{"x"} }, findings: []string{"error OIDCProviderMissing"}},
		"before Karpenter, only a declared service account is judged": {
			given: together(withoutSub, (*world).awaitsKarpenter),
		},
		"and can be let in": {
			given:    together(withoutSub, mayEditTrust, (*world).awaitsKarpenter, func(w *world) { w.policy.Spec.Controller.ServiceAccount = "kube-system/karpenter" }),
			findings: notTrusted, changes: []string{"EditTrust"},
		},
	})
}

func podIdentityWith(actions string, association snapshot.PodIdentityAssociation) func(*world) {
	return func(w *world) {
		w.install().IRSARole, w.IAM.OIDCProvider = snapshot.Absent[string](), snapshot.Absent[snapshot.OIDCProvider]()
		w.PodIdentity["kube-system/karpenter"] = snapshot.Found(association)
		w.Kubernetes.PodIdentityAgent = snapshot.Found(snapshot.Workload{})
		w.editRole(association.RoleARN, func(r *snapshot.Role) {
			r.Trust = documentOf(`{"Effect":"Allow","Principal":{"Service":"pods.eks.amazonaws.com"},"Action":` + actions + `}`)
		})
	}
}

func TestPodIdentity(t *testing.T) {
	const both, role = `["sts:AssumeRole","sts:TagSession"]`, snapshottest.ControllerRole
	working := podIdentityWith(both, snapshot.PodIdentityAssociation{RoleARN: role})
	noAgent := func(w *world) { w.Kubernetes.PodIdentityAgent = snapshot.Absent[snapshot.Workload]() }
	chained := func(actions string) func(*world) {
		return together(func(w *world) {
			w.IAM.Roles["other"] = snapshottest.Role(otherRoleARN, "")
			w.controllerTrusts(documentOf(`{"Effect":"Allow","Principal":{"AWS":"` + otherRoleARN + `"},"Action":` + actions + `}`))
		}, podIdentityWith(both, snapshot.PodIdentityAssociation{RoleARN: otherRoleARN, TargetRoleARN: role}))
	}
	runControllerScenarios(t, map[string]scenario{
		"it needs no OIDC provider": {given: working},
		"without its agent":         {given: together(working, noAgent), findings: []string{"error PodIdentityAgentMissing"}},
		"Auto Mode has the agent":   {given: together(working, noAgent, func(w *world) { w.Cluster.Value.AutoMode = true })},
		"without sts:TagSession": {
			given:    together(podIdentityWith(`"sts:AssumeRole"`, snapshot.PodIdentityAssociation{RoleARN: role}), mayEditTrust),
			findings: notTrusted, changes: []string{"EditTrust"}, says: []string{"sts:TagSession: no statement", "aws:RequestTag/kubernetes-namespace StringEquals kube-system"},
		},
		"which an association without tags does not need": {
			given: podIdentityWith(`"sts:AssumeRole"`, snapshot.PodIdentityAssociation{RoleARN: role, DisableSessionTags: true}),
		},
		"an association beats the annotation": {
			given:    together(working, func(w *world) { w.install().IRSARole = snapshot.Found(role) }, irsaTrustWith()),
			findings: notTrusted, says: []string{"through Pod Identity"},
		},
		"a release too old for it": {given: together(working, func(w *world) { w.runsRelease("0.32.1") }), findings: []string{"error PodIdentityUnsupported"}},
		"a session policy narrows the role": {
			given:    podIdentityWith(both, snapshot.PodIdentityAssociation{RoleARN: role, SessionPolicy: documentOf(allowAllBut("ec2:CreateFleet"))}),
			findings: []string{"error ControllerOutsideBoundary"}, says: []string{"session policy"},
		},
		"session tags meet a condition": {
			given: allowedOnlyIf("ec2:CreateFleet", `{"StringEquals":{"aws:PrincipalTag/eks-cluster-name":"demo"}}`, working),
		},
		"a target role is the one that counts": {given: chained(both)},
		"and must admit the first":             {given: together(chained(`"sts:AssumeRole"`), mayEditTrust), findings: notTrusted, says: []string{"the role Other"}},
	})
}

// In each of these the declared role lacks an action, so a wrong grant would show.
func TestOnlyTheRoleInUseIsGranted(t *testing.T) {
	lacking := func(steps ...func(*world)) func(*world) {
		return lackingActions(together(steps...), "ec2:CreateFleet")
	}
	annotated := func(role string) func(*world) {
		return func(w *world) {
			w.IAM.Roles["other"] = snapshottest.Role(otherRoleARN, snapshottest.IRSATrust, snapshottest.Allowing("all", "*"))
			w.install().IRSARole = snapshot.Found(role)
		}
	}
	unannotated := func(w *world) { w.install().IRSARole = snapshot.Absent[string]() }
	unproved := []string{"error ControllerPermissionMissing", "info ControllerIdentityUncertain"}
	runControllerScenarios(t, map[string]scenario{
		"another role": {given: lacking(annotated(otherRoleARN)), findings: []string{"error ControllerRoleMismatch"}, says: []string{"kube-system/karpenter → IRSA → " + otherRoleARN}},
		"the same name in another account": {
			given:    lacking(annotated("arn:aws:iam::444455556666:role/KarpenterController-demo")),
			findings: []string{"error ControllerRoleMismatch", "info ControllerIdentityUncertain"},
		},
		"an ARN of another partition": {
			given:    lacking(annotated("arn:aws-cn:iam::111122223333:role/KarpenterController-demo")),
			findings: []string{"error ControllerRoleMismatch", "error ControllerRoleMissing"}, says: []string{"arn:aws:"},
		},
		"a name in place of an ARN": {given: annotated("KarpenterController-demo"), findings: []string{"error ControllerRoleMissing"}},
		"a role that is gone": {
			given: func(w *world) { w.IAM.Roles["karpentercontroller-demo"] = snapshot.Absent[snapshot.Role]() }, findings: []string{"error ControllerRoleMissing"},
		},
		"no role": {
			given:    lacking(unannotated),
			findings: []string{"error ControllerHasNoRole", "error ControllerPermissionMissing"}, says: []string{"annotate serviceaccount karpenter"},
		},
		"no role, and none declared": {given: together(unannotated, func(w *world) { w.policy.Spec.Controller = nil }), findings: []string{"warning ControllerHasNoRole"}},
		"a host's role":              {given: lacking(unannotated, func(w *world) { w.controllerTrusts(snapshottest.EC2Trust) }), findings: unproved},
		"static keys":                {given: lacking(func(w *world) { w.install().StaticKeys = true }), findings: unproved},
		"keys that a Secret may set": {given: lacking(func(w *world) { w.install().Hidden = []snapshot.Setting{snapshot.SettingStaticKeys} }), findings: unproved},
		"an unread association":      {given: lacking(func(w *world) { delete(w.PodIdentity, "kube-system/karpenter") }), findings: []string{"unknown ReadFailed"}},
		"a role that 0.37 goes on to assume": {
			given: lacking(annotated(otherRoleARN), func(w *world) {
				w.runsRelease("0.37.0")
				w.install().AssumeRoleARN = snapshottest.ControllerRole
				w.controllerTrusts(documentOf(`{"Effect":"Allow","Principal":{"AWS":"111122223333"},"Action":"sts:AssumeRole"}`))
			}),
			findings: permissionError, changes: oneGrant,
		},
		"which 1.0 no longer does": {
			given: lacking(annotated(otherRoleARN), func(w *world) { w.install().AssumeRoleARN = snapshottest.ControllerRole }), findings: []string{"error ControllerRoleMismatch"},
		},
		"a node role declared as the controller's before Karpenter comes": {
			given:    together((*world).awaitsKarpenter, func(w *world) { w.policy.Spec.Controller.Role = snapshottest.NodeRole }),
			findings: []string{"error ControllerPermissionMissing", "error ForbiddenControllerRole"},
		},
		"another service account than the declared": {
			given: func(w *world) { w.policy.Spec.Controller.ServiceAccount = "karpenter/karpenter" }, findings: []string{"error ControllerServiceAccountMismatch"},
		},
	})
}
