package reconcile

import "github.com/nodejoin/nodejoin/internal/karpenter"

// placementGaps judges each subnet and group once. A class that selects none yet stands to select any.
func (c *controllerCheck) placementGaps(site *karpenter.Site) (gaps permissionGaps) {
	var subnets, groups selections
	for _, class := range c.servedClasses() {
		for i := range class.subnets {
			s := &class.subnets[i]
			subnets.add(karpenter.Selected{ID: s.ID, Account: s.Owner, VPC: s.VPC, Tags: s.Tags}, class.id)
		}
		for i := range class.groups {
			g := &class.groups[i]
			groups.add(karpenter.Selected{ID: g.ID, VPC: g.VPC, Tags: g.Tags}, class.id)
		}
		if len(class.subnets) == 0 {
			subnets.add(karpenter.Selected{}, class.id)
		}
		if len(class.groups) == 0 {
			groups.add(karpenter.Selected{}, class.id)
		}
	}
	if len(c.classes) == 0 && len(c.launchers(site)) > 0 {
		return c.gapsIn(site, append(site.UseSubnet(karpenter.Selected{}), site.UseGroup(karpenter.Selected{})...), nil)
	}
	for i, subnet := range subnets.list {
		gaps = append(gaps, c.gapsIn(site, site.UseSubnet(subnet), subnets.classes[i])...)
	}
	for i, group := range groups.list {
		gaps = append(gaps, c.gapsIn(site, site.UseGroup(group), groups.classes[i])...)
	}
	return gaps
}

// selections are subnets or groups, each with the classes that select it.
type selections struct {
	list    []karpenter.Selected
	classes [][]string
	index   map[string]int
}

func (s *selections) add(one karpenter.Selected, class string) {
	if s.index == nil {
		s.index = map[string]int{}
	}
	i, seen := s.index[one.ID]
	if !seen {
		if one.ID != "" && one.Tags == nil {
			one.Tags = map[string]string{} // It was read, and has none.
		}
		i, s.index[one.ID] = len(s.list), len(s.list)
		s.list, s.classes = append(s.list, one), append(s.classes, nil)
	}
	s.classes[i] = append(s.classes[i], class)
}
