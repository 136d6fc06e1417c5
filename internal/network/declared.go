package network

import (
	"maps"
	"slices"
	"strings"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// DiscoveryKey is the tag that Karpenter's guides select by.
const DiscoveryKey = "karpenter.sh/discovery"

// ClusterTagKey marks what belongs to a cluster. Load balancer controllers expect it on one group of each node.
func ClusterTagKey(cluster string) string { return "kubernetes.io/cluster/" + cluster }

// Declared is a policy's discovery section in the terms of a node class.
type Declared struct {
	Tags            map[string]string
	Subnets, Groups []snapshot.Term
}

// DeclaredBy has no terms for a policy without that section.
func DeclaredBy(spec v1alpha1.NodeJoinPolicySpec) Declared {
	declared := Declared{Tags: map[string]string{DiscoveryKey: spec.ClusterName}}
	if spec.Discovery == nil {
		return declared
	}
	if len(spec.Discovery.Tags) > 0 {
		declared.Tags = spec.Discovery.Tags
	}
	for _, term := range spec.Discovery.Subnets {
		declared.Subnets = append(declared.Subnets, snapshot.Term{ID: term.ID, Tags: term.Tags})
	}
	for _, term := range spec.Discovery.SecurityGroups {
		declared.Groups = append(declared.Groups, snapshot.Term{ID: term.ID, Name: term.Name, Tags: term.Tags})
	}
	return declared
}

// Lacking is the declared tags whose keys a resource does not have.
func (d Declared) Lacking(tags map[string]string) map[string]string {
	lacking := maps.Clone(d.Tags)
	maps.DeleteFunc(lacking, func(key, _ string) bool { _, present := tags[key]; return present })
	return lacking
}

// SpellTags writes tags as key=value, in order.
func SpellTags(tags map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		pairs = append(pairs, key+"="+tags[key])
	}
	return strings.Join(pairs, ", ")
}
