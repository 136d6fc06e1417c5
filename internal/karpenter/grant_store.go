package karpenter

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nodejoin/nodejoin/internal/arn"
	"github.com/nodejoin/nodejoin/internal/iampolicy"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

const (
	maxPolicyName = 128
	// maxManagedPolicies is the highest that AWS raises a role's quota of attached policies to.
	maxManagedPolicies = 25
)

// GrantStore is the policies in which nodejoin keeps one cluster's grants to a role: an inline one,
// then managed ones for what does not fit there.
type GrantStore struct {
	policies []*OwnPolicy
}

// OwnPolicy is a policy of nodejoin's own, which need not exist yet.
type OwnPolicy struct {
	Name string
	// ARN is empty for the inline policy.
	ARN      string
	document string
	limit    int
}

// NewGrantStore finds nodejoin's policies among a role's.
func NewGrantStore(cluster, region string, role snapshot.Role) *GrantStore {
	name := "nodejoin-" + cluster + "-" + region
	inline := &OwnPolicy{Name: shortened(name, maxPolicyName), limit: iampolicy.MaxInlineSize}
	store := &GrantStore{policies: []*OwnPolicy{inline}}
	// Managed policies have the role's name too, because theirs are unique in the account.
	prefix := shortened(name+"-"+role.Name, maxPolicyName-len("-25")) + "-"
	for n := 1; n <= maxManagedPolicies; n++ {
		managed := &OwnPolicy{Name: prefix + strconv.Itoa(n), limit: iampolicy.MaxManagedSize}
		managed.ARN = arn.IAM(arn.Partition(role.ARN), arn.Account(role.ARN), "policy/"+managed.Name)
		store.policies = append(store.policies, managed)
	}
	for _, policy := range role.Policies.Value {
		if own := store.find(policy); own != nil {
			own.document = policy.Document
		} else if policy.ARN == "" {
			inline.limit -= iampolicy.Size(policy.Document)
		}
	}
	return store
}

// Owns reports whether one of the role's policies is nodejoin's.
func (s *GrantStore) Owns(policy snapshot.Policy) bool { return s.find(policy) != nil }

func (s *GrantStore) find(policy snapshot.Policy) *OwnPolicy {
	i := slices.IndexFunc(s.policies, func(own *OwnPolicy) bool {
		return strings.EqualFold(own.Name, policy.Name) && strings.EqualFold(own.ARN, policy.ARN)
	})
	if i < 0 {
		return nil
	}
	return s.policies[i]
}

// Place takes room for a statement in the first policy that has it. It gives nil if the statement is there already.
func (s *GrantStore) Place(statement iampolicy.Statement) (*OwnPolicy, error) {
	addition := iampolicy.Render(statement)
	for _, own := range s.policies {
		grown, err := iampolicy.Merge(own.document, addition)
		switch {
		case err != nil || grown == own.document:
			return nil, err
		case iampolicy.Size(grown) <= own.limit:
			own.document = grown
			return own, nil
		}
	}
	return nil, fmt.Errorf("its %d characters fit neither among the role's inline policies (%d together) nor in a managed policy (%d)",
		iampolicy.Size(addition), iampolicy.MaxInlineSize, iampolicy.MaxManagedSize)
}

func shortened(name string, limit int) string {
	if len(name) <= limit {
		return name
	}
	hash := fmt.Sprintf("-%.4x", sha256.Sum256([]byte(name)))
	return name[:limit-len(hash)] + hash
}
