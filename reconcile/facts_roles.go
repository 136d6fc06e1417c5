package reconcile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/internal/arn"
	"github.com/nodejoin/nodejoin/internal/iampolicy"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// nodeRole is a role that nodes run as, or are meant to.
type nodeRole struct {
	// spec is the zero value, but for Role and OS, when the role is not declared.
	spec v1alpha1.NodeRole
	// declared roles are mended. The others are only checked.
	declared bool
	arn      string
	live     snapshot.Read[snapshot.Role]
	classes  []*class
	// forbidden says whose role this is, when it must never be treated as a node role.
	forbidden string
}

func (f *facts) gatherNodeRoles() {
	byARN := map[string]*nodeRole{}
	add := func(spec v1alpha1.NodeRole, declared bool) *nodeRole {
		roleARN := f.roleARN(spec.Role)
		key := strings.ToLower(arn.WithoutPath(roleARN))
		if byARN[key] == nil {
			byARN[key] = &nodeRole{spec: spec, declared: declared, arn: roleARN, live: f.role(roleARN), forbidden: f.forbidden(roleARN, declared)}
			f.nodeRoles = append(f.nodeRoles, byARN[key])
		}
		return byARN[key]
	}
	for _, spec := range f.spec.NodeRoles {
		add(spec, true)
	}
	for _, c := range f.ownClasses() {
		ref := cmp.Or(c.roleARN, f.roleDeclaredFor(c))
		if ref == "" {
			continue
		}
		role := add(v1alpha1.NodeRole{Role: ref}, false)
		role.classes = append(role.classes, c)
		if !role.declared && launchesWindows(c) {
			role.spec.OS = v1alpha1.OSWindows
		}
	}
}

// roleDeclaredFor is the role that a class with a missing or empty profile has once that is repaired.
func (f *facts) roleDeclaredFor(c *class) string {
	for _, role := range f.spec.NodeRoles {
		if !c.profile.Unknown() && arn.Key(role.InstanceProfile) == arn.Key(c.profileName) {
			return role.Role
		}
	}
	return ""
}

// forbidden is "" for a role that may be a node role. Someone who only diagnoses from a node
// runs as that node's role, so nodejoin's own role is a fault only where it would be written to.
func (f *facts) forbidden(roleARN string, declared bool) string {
	switch {
	case arn.SameRole(f.cluster.RoleARN, roleARN):
		return "the cluster's own role"
	case slices.ContainsFunc(f.controllerRoles, func(r string) bool { return arn.SameRole(r, roleARN) }):
		return "Karpenter's controller role"
	case declared && f.isOwnRole(roleARN):
		return "the role that nodejoin runs as"
	}
	return ""
}

// mayBeKarpenters is true of a role that a pod could run as, while Karpenter's own role is neither declared nor seen.
func (f *facts) mayBeKarpenters(roleARN string) bool {
	running := f.snap.Kubernetes.Karpenter
	unseen := running.Unknown() || running.Found() && (f.install.IRSARole.Unknown() || f.snap.PodIdentity[f.install.ServiceAccountKey()].Unknown())
	role := f.role(roleARN)
	if !unseen || role.Absent() || slices.ContainsFunc(f.standing, declaresController) {
		return false
	}
	trust, err := iampolicy.Parse("the trust policy", role.Value.Trust)
	if err != nil {
		return true
	}
	admits := func(service string) bool {
		return !admitsService(trust, service, roleARN).Decision.Denied()
	}
	return admits(podIdentityService) || trust.AllowsFederatedPrincipals() || trust.AllowsAWSPrincipals() && !slices.ContainsFunc(ec2Principals(f.partition), admits)
}
