package karpenter

import (
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// SelectSubnets resolves selector terms as this version does: over the whole region, with no VPC filter.
func SelectSubnets(v Version, terms []snapshot.Term, all []snapshot.Subnet) []snapshot.Subnet {
	var selected []snapshot.Subnet
	for _, subnet := range all {
		if matchesAny(v, terms, subnet.ID, "", subnet.Tags) {
			selected = append(selected, subnet)
		}
	}
	return selected
}

// SelectSecurityGroups is SelectSubnets for security groups.
func SelectSecurityGroups(v Version, terms []snapshot.Term, all []snapshot.SecurityGroup) []snapshot.SecurityGroup {
	var selected []snapshot.SecurityGroup
	for _, group := range all {
		if matchesAny(v, terms, group.ID, group.Name, group.Tags) {
			selected = append(selected, group)
		}
	}
	return selected
}

func matchesAny(_ Version, terms []snapshot.Term, id, name string, tags map[string]string) bool {
	for _, term := range terms {
		matches := (term.ID == "" || term.ID == id) && (term.Name == "" || term.Name == name)
		for key, want := range term.Tags {
			got, ok := tags[key]
			matches = matches && ok && (want == "*" || want == got)
		}
		if matches {
			return true
		}
	}
	return false
}
