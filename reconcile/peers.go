package reconcile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/internal/arn"
	"github.com/nodejoin/nodejoin/internal/plan"
)

// gatherPolicies sorts the peers, so that the order of files does not change the digest.
func (f *facts) gatherPolicies(peers []*v1alpha1.NodeJoinPolicy) {
	f.peers = slices.SortedFunc(slices.Values(peers), func(a, b *v1alpha1.NodeJoinPolicy) int { return cmp.Compare(a.Name, b.Name) })
	all := f.allPolicies()
	f.standing = slices.DeleteFunc(slices.Clone(all), func(peer *v1alpha1.NodeJoinPolicy) bool {
		return peer != f.policy && slices.ContainsFunc(all, func(other *v1alpha1.NodeJoinPolicy) bool { return len(rolesLostTo(other, peer)) > 0 })
	})
}

// allPolicies is this policy, then its peers.
func (f *facts) allPolicies() []*v1alpha1.NodeJoinPolicy {
	return append([]*v1alpha1.NodeJoinPolicy{f.policy}, f.peers...)
}

// checkConflicts keeps two policies from fighting over a role.
func checkConflicts(f *facts, p *plan.Plan) {
	for _, peer := range f.peers {
		for _, role := range rolesLostTo(peer, f.policy) {
			p.Report(plan.Finding{
				Code: plan.RoleConflict, Subject: f.roleARN(role),
				Message: fmt.Sprintf("The role %s already belongs to the policy %s.", arn.Name(role), peer.Name),
				Fix:     "Remove the role from one of the two policies. Until then nothing is written for this one.",
			})
		}
	}
}

// rolesLostTo are the policy's roles that the rival declares too, if the rival is the older.
func rolesLostTo(rival, policy *v1alpha1.NodeJoinPolicy) []string {
	if cmp.Or(rival.CreationTimestamp.Compare(policy.CreationTimestamp.Time), cmp.Compare(rival.Name, policy.Name)) >= 0 {
		return nil
	}
	taken := declaredRoles(rival.Spec)
	return slices.DeleteFunc(declaredRoles(policy.Spec), func(role string) bool {
		return !slices.ContainsFunc(taken, func(theirs string) bool { return arn.SameRole(role, theirs) })
	})
}

func declaredRoles(spec v1alpha1.NodeJoinPolicySpec) []string {
	var roles []string
	for _, r := range spec.NodeRoles {
		roles = append(roles, r.Role)
	}
	if spec.Controller != nil {
		roles = append(roles, spec.Controller.Role)
	}
	return roles
}

func declaresController(policy *v1alpha1.NodeJoinPolicy) bool { return policy.Spec.Controller != nil }

func declaresNodeRole(ref string) func(*v1alpha1.NodeJoinPolicy) bool {
	return func(policy *v1alpha1.NodeJoinPolicy) bool {
		return slices.ContainsFunc(policy.Spec.NodeRoles, func(r v1alpha1.NodeRole) bool { return arn.SameRole(r.Role, ref) })
	}
}
