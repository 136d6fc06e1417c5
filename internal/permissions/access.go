package permissions

import (
	"slices"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/internal/iampolicy"
	"github.com/nodejoin/nodejoin/internal/plan"
)

// access admits only entries of the node types, which can hold neither groups nor access policies.
func (w writer) access() []iampolicy.Statement {
	if len(w.admitted) == 0 {
		return nil
	}
	cluster, roles := w.eks("cluster/"+w.Cluster), w.roles(w.admitted...)
	var entries list
	for _, role := range w.admitted {
		entries = append(entries, w.eks("access-entry/"+w.Cluster+"/role/"+w.Account+"/"+role+"/*"))
	}
	statements := slices.Concat(
		allow("CreateNodeEntries", list{"eks:CreateAccessEntry"}, list{cluster},
			when("ArnLike", "eks:principalArn", roles...), when("StringEquals", "eks:accessEntryType", "EC2_LINUX", "EC2_WINDOWS")),
		// AWS does not document which of the two resources a tag at creation is checked on.
		allow("MarkNodeEntries", list{"eks:TagResource"}, append(list{cluster}, entries...), w.taggedAsOwn(plan.RoleIDTag)),
		w.pass(w.admitted...),
	)
	if w.risks(v1alpha1.ReplaceAccessEntry) {
		statements = append(statements, allow("ReplaceNodeEntries", list{"eks:DeleteAccessEntry"}, entries)...)
	}
	return statements
}
