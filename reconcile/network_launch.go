package reconcile

import (
	"slices"

	"github.com/nodejoin/nodejoin/internal/karpenter"
	"github.com/nodejoin/nodejoin/internal/network"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// keepsAllGroups is the first release that attaches more than one group with the cluster's tag.
var keepsAllGroups = karpenter.Version{Minor: 5, Patch: 4}

// selectingClasses are all the cluster's classes that may still launch. While there is none, one
// without an id stands in, which selects by the declared tags.
func (f *facts) selectingClasses() []*class {
	classes := slices.DeleteFunc(slices.Concat(f.classes, f.superseded), func(c *class) bool { return c.Deleting })
	if len(classes) > 0 || f.spec.Discovery == nil {
		return classes
	}
	terms := []snapshot.Term{{Tags: network.DeclaredBy(f.spec).Tags}}
	return []*class{{
		NodeClass: snapshot.NodeClass{SubnetTerms: terms, SecurityGroupTerms: terms},
		subnets:   karpenter.SelectSubnets(f.version, terms, f.snap.Network.Subnets.Value),
		groups:    karpenter.SelectSecurityGroups(f.version, terms, f.snap.Network.SecurityGroups.Value),
	}}
}

// namedClasses is classIDs without the stand-in.
func namedClasses(classes ...*class) []string {
	return slices.DeleteFunc(classIDs(classes), func(id string) bool { return id == "" })
}

// launchOf describes the nodes of a class whose selector matches these groups.
func (f *facts) launchOf(c *class, groups []snapshot.SecurityGroup) network.Launch {
	if c.LaunchTemplate != "" {
		// The template is not read, so it gets the benefit of the doubt.
		return network.Launch{PublicIP: new(true), Proxy: c.UserData.Proxy}
	}
	launch := network.Launch{PublicIP: c.PublicIP, Proxy: c.UserData.Proxy}
	dropped := f.droppedGroups(groups)
	for _, group := range groups {
		if f.groupServesVPC(group) && !slices.Contains(dropped, group.ID) {
			launch.Groups = append(launch.Groups, group.ID)
		}
	}
	return launch
}

func (f *facts) groupServesVPC(group snapshot.SecurityGroup) bool {
	return group.VPC == f.cluster.VPC || slices.Contains(f.snap.Network.AssociatedGroups.Value, group.ID)
}

// clusterTagged lists the groups that have the cluster's tag, in EC2's order.
func (f *facts) clusterTagged(groups []snapshot.SecurityGroup) []string {
	key := network.ClusterTagKey(f.cluster.Name)
	tagged := slices.DeleteFunc(slices.Clone(groups), func(g snapshot.SecurityGroup) bool { _, has := g.Tags[key]; return !has })
	slices.SortStableFunc(tagged, func(a, b snapshot.SecurityGroup) int { return a.Position - b.Position })
	return securityGroupIDs(tagged)
}

// droppedGroups are selected, and yet not attached.
func (f *facts) droppedGroups(groups []snapshot.SecurityGroup) []string {
	if tagged := f.clusterTagged(groups); len(tagged) > 1 && f.version.Compare(keepsAllGroups) < 0 {
		return tagged[1:]
	}
	return nil
}

func securityGroupIDs(groups []snapshot.SecurityGroup) []string {
	var ids []string
	for _, group := range groups {
		ids = append(ids, group.ID)
	}
	return ids
}
