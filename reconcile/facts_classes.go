package reconcile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodejoin/nodejoin/internal/arn"
	"github.com/nodejoin/nodejoin/internal/karpenter"
	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// class is a node class with its references followed.
type class struct {
	snapshot.NodeClass
	// id is Kind/name, as findings list it.
	id     string
	pools  []snapshot.NodePool
	claims []snapshot.NodeClaim
	// profileName is empty unless the class, or Karpenter's default, names a profile.
	profileName string
	profile     snapshot.Read[snapshot.InstanceProfile]
	// roleARN is empty when the chain breaks before the role.
	roleARN string
	// subnets and groups are what the selectors match now, in any VPC. They are empty if unread,
	// and shared between classes with equal terms.
	subnets []snapshot.Subnet
	groups  []snapshot.SecurityGroup
	// peers is set when the class is not this policy's to report on, as when another declares its role.
	peers bool
}

func (f *facts) gatherClasses() {
	pools := map[snapshot.Ref][]snapshot.NodePool{}
	for _, pool := range f.snap.Kubernetes.Pools.Value {
		pools[pool.Class] = append(pools[pool.Class], pool)
	}
	claims := map[snapshot.Ref][]snapshot.NodeClaim{}
	for _, claim := range f.snap.Kubernetes.Claims.Value {
		claims[claim.Class] = append(claims[claim.Class], claim)
	}
	subnets := selecting(karpenter.SelectSubnets, f.version, f.snap.Network.Subnets.Value)
	groups := selecting(karpenter.SelectSecurityGroups, f.version, f.snap.Network.SecurityGroups.Value)
	follow := func(live snapshot.NodeClass) *class {
		c := &class{
			NodeClass: live, id: live.String(), pools: pools[live.Ref], claims: claims[live.Ref], profileName: karpenter.NamedProfile(live, f.install),
			subnets: subnets(live.SubnetTerms), groups: groups(live.SecurityGroupTerms),
		}
		if c.profileName != "" {
			c.profile = f.snap.IAM.InstanceProfiles[arn.Key(c.profileName)]
			c.roleARN = c.profile.Value.RoleARN
		} else if live.Role != "" {
			c.roleARN = f.roleARN(live.Role)
		}
		return c
	}
	for _, live := range f.snap.Kubernetes.Classes.Value {
		if !f.ignored(live.Kind) {
			c := follow(live)
			c.peers = !declaresNodeRole(c.roleARN)(f.policy) && slices.ContainsFunc(f.peers, declaresNodeRole(c.roleARN))
			f.classes = append(f.classes, c)
		}
	}
	for _, live := range f.snap.Kubernetes.Superseded {
		c := follow(live)
		c.peers, f.superseded = true, append(f.superseded, c)
	}
}

// selecting resolves each distinct list of terms once.
func selecting[T any](resolve func(karpenter.Version, []snapshot.Term, []T) []T, v karpenter.Version, all []T) func([]snapshot.Term) []T {
	resolved := map[string][]T{}
	return func(terms []snapshot.Term) []T {
		key := fmt.Sprintf("%q", terms)
		if _, ok := resolved[key]; !ok {
			resolved[key] = slices.Clip(resolve(v, terms, all))
		}
		return resolved[key]
	}
}

// ownClasses are those that this policy reports on.
func (f *facts) ownClasses() []*class {
	return slices.DeleteFunc(slices.Clone(f.classes), func(c *class) bool { return c.peers })
}

// chains describes the classes. The access and controller reconcilers fill in their own links.
func (f *facts) chains() []plan.Chain {
	var chains []plan.Chain
	for _, c := range f.ownClasses() {
		chain := plan.Chain{Class: c.id, Proposed: c.Proposed, Profile: c.profileName, Role: c.roleARN, SecurityGroups: securityGroupIDs(c.groups), AMIFamily: c.AMIFamily}
		for _, pool := range c.pools {
			chain.Pools = append(chain.Pools, pool.Name)
		}
		chain.Subnets = slices.Grow(chain.Subnets, len(c.subnets))
		for i := range c.subnets {
			chain.Subnets = append(chain.Subnets, c.subnets[i].ID)
		}
		chains = append(chains, chain)
	}
	return chains
}

func launchesWindows(c *class) bool {
	return strings.HasPrefix(c.AMIFamily, karpenter.FamilyWindows) || c.UserData.Bootstrap == snapshot.BootstrapWindows
}

func classIDs(classes []*class) []string {
	var ids []string
	for _, c := range classes {
		ids = append(ids, c.id)
	}
	return ids
}
