package reconcile

import (
	"strings"
	"time"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/internal/arn"
	"github.com/nodejoin/nodejoin/internal/snapshot"
	"github.com/nodejoin/nodejoin/internal/snapshot/snapshottest"
)

const (
	linuxRow  = "- rolearn: " + snapshottest.NodeRole + "\n  username: system:node:{{EC2PrivateDNSName}}\n  groups:\n  - system:bootstrappers\n  - system:nodes\n"
	personRow = "- rolearn: " + snapshottest.NodeRole + "\n  username: ci\n  groups: [system:masters]\n"
	adminRow  = "- rolearn: arn:aws:iam::111122223333:role/admin\n  username: admin\n  groups: [system:masters]\n"
	brokenRow = "- rolearn: arn:aws:iam::111122223333:role/dev\n  username: {{SessionName}}\n"
	pathedARN = "arn:aws:iam::111122223333:role/team/KarpenterNodeRole-demo"
)

// together joins the ways in which a test breaks its world.
func together(all ...func(*world)) func(*world) {
	return func(w *world) {
		for _, step := range all {
			step(w)
		}
	}
}

// withoutEntry sets the mode, removes the role's entry, and gives aws-auth these rows if there are any.
func withoutEntry(mode snapshot.AuthMode, rows ...string) func(*world) {
	return func(w *world) {
		w.Cluster.Value.AuthMode = mode
		w.AccessEntries[arn.Key(snapshottest.NodeRole)] = snapshot.Absent[snapshot.AccessEntry]()
		if mode == snapshot.AuthConfigMap {
			w.AccessEntries = nil
		}
		if len(rows) > 0 {
			withRows(rows...)(w)
		}
	}
}

func withRows(rows ...string) func(*world) {
	return func(w *world) {
		w.Kubernetes.AwsAuth = snapshot.Found(snapshot.AwsAuth{Data: map[string]string{"mapRoles": strings.Join(rows, "")}})
	}
}

func withEntry(edit func(*snapshot.AccessEntry)) func(*world) {
	return func(w *world) {
		entry := w.AccessEntries[arn.Key(snapshottest.NodeRole)]
		edit(&entry.Value)
		w.AccessEntries[arn.Key(snapshottest.NodeRole)] = entry
	}
}

func entryOfType(name string) func(*world) {
	return withEntry(func(e *snapshot.AccessEntry) { e.Type = name })
}

func withNodeRole(edit func(*snapshot.Role)) func(*world) {
	return func(w *world) { w.editRole(snapshottest.NodeRole, edit) }
}

func declaringRole(edit func(*v1alpha1.NodeRole)) func(*world) {
	return func(w *world) { edit(&w.policy.Spec.NodeRoles[0]) }
}

func declaringAccess(way v1alpha1.Access) func(*world) {
	return declaringRole(func(r *v1alpha1.NodeRole) { r.Access = way })
}

func allowingRepair(repair v1alpha1.RiskyRepair) func(*world) {
	return func(w *world) { w.policy.Spec.Allow = append(w.policy.Spec.Allow, repair) }
}

func windowsDeclared(w *world) { w.policy.Spec.NodeRoles[0].OS = v1alpha1.OSWindows }
func windowsClass(w *world)    { w.class().AMIFamily = "Windows2022" }
func noRoleDeclared(w *world)  { w.policy.Spec.NodeRoles = nil }
func namedByID(w *world)       { w.class().UserData.InstanceIDNodeName = true }
func awsAuthDenied(w *world)   { w.Kubernetes.AwsAuth = snapshot.Failed[snapshot.AwsAuth]("forbidden") }
func apiServerDown(w *world)   { w.Kubernetes = snapshot.Kubernetes{Reach: snapshot.ReachUnreachable} }
func roleCreatable(w *world)   { w.policy.Spec.NodeRoles[0].Create = true }

func nodeRoleGone(w *world) {
	w.IAM.Roles[arn.Key(snapshottest.NodeRole)] = snapshot.Absent[snapshot.Role]()
}

func nodeRoleRecreated(w *world) {
	w.editRole(snapshottest.NodeRole, func(r *snapshot.Role) { r.CreatedAt = w.ago(time.Hour) })
}

func secondClassOnRole(w *world) {
	other := *w.class()
	other.Name = "other"
	w.Kubernetes.Classes.Value = append(w.Kubernetes.Classes.Value, other)
}
