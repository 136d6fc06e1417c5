package reconcile

import (
	"fmt"
	"slices"

	"github.com/nodejoin/nodejoin/internal/iampolicy"
	"github.com/nodejoin/nodejoin/internal/karpenter"
	"github.com/nodejoin/nodejoin/internal/plan"
)

// checkRequests judges everything that Karpenter asks for but node roles and keys.
func (c *controllerCheck) checkRequests() {
	var gaps permissionGaps
	for _, site := range c.sites() {
		gaps = append(gaps, c.gapsIn(site, site.Requests(), nil)...)
		if queue := c.declared.InterruptionQueue; queue != "" && queue != c.install.InterruptionQueue {
			gaps = append(gaps, c.gapsIn(site, site.UseQueue(queue), nil)...)
		}
		gaps = slices.Concat(gaps, c.launchGaps(site), c.placementGaps(site))
	}
	missing := c.reportUngrantable(gaps)
	if len(missing) > 0 {
		finding := c.gapFinding(plan.ControllerPermissionMissing, c.rights.role.ARN, "is not allowed", missing)
		finding.Fix, finding.Snippet = c.howToGrant(missing)
		c.out.Report(finding)
		c.proposeGaps(finding.Subject, missing, "")
	}
	c.checkExtraStatements()
}

// gapsIn keeps the requests that are not surely allowed. No classes means all of them.
func (c *controllerCheck) gapsIn(site *karpenter.Site, requests []karpenter.Request, classes []string) (gaps permissionGaps) {
	for _, request := range requests {
		if result := c.rights.evaluate(request); result.Decision != iampolicy.Allowed {
			gaps = append(gaps, permissionGap{request, result, site, classes})
		}
	}
	return gaps
}

// namedLauncher has the id of its class, unless that is assumed.
type namedLauncher struct {
	karpenter.Launcher
	classes []string
}

// launchers assumes a class for each declared role while there is none, since Karpenter's first would fail without.
func (c *controllerCheck) launchers(site *karpenter.Site) (launchers []namedLauncher) {
	for _, class := range c.servedClasses() {
		if c.install.Version != "" && site.Version == c.version && !site.Reads(class.NodeClass) {
			continue
		}
		if len(class.pools) == 0 {
			launchers = append(launchers, namedLauncher{karpenter.Launcher{Class: class.NodeClass, Pool: iampolicy.AnyName}, []string{class.id}})
		}
		for _, pool := range class.pools {
			launchers = append(launchers, namedLauncher{karpenter.Launcher{Class: class.NodeClass, Pool: pool.Name, Spot: pool.Spot}, []string{class.id}})
		}
	}
	if len(c.classes) == 0 && c.declared.Role != "" {
		for _, policy := range c.allPolicies() {
			for _, role := range policy.Spec.NodeRoles {
				launchers = append(launchers, namedLauncher{Launcher: karpenter.AssumedLauncher(role.Role, role.InstanceProfile)})
			}
		}
	}
	return launchers
}

// launchGaps judges launchers of one shape together, and singly only where their names or tags decide.
func (c *controllerCheck) launchGaps(site *karpenter.Site) (gaps permissionGaps) {
	byShape := map[string][]namedLauncher{}
	var shapes []string
	for _, launcher := range c.launchers(site) {
		shape := fmt.Sprintf("%#v", launcher.Shape())
		if byShape[shape] == nil {
			shapes = append(shapes, shape)
		}
		byShape[shape] = append(byShape[shape], launcher)
	}
	for _, shape := range shapes {
		alike := byShape[shape]
		if len(alike) > 1 {
			var classes []string
			for _, launcher := range alike {
				classes = append(classes, launcher.classes...)
			}
			ownNeeded := c.rights.ownNeeded
			shared := c.gapsIn(site, site.RequestsFor(alike[0].Shape()), classes)
			if len(shared.decided(iampolicy.CannotTell)) == 0 {
				gaps = append(gaps, shared...)
				continue
			}
			c.rights.ownNeeded = ownNeeded
		}
		for _, launcher := range alike {
			gaps = append(gaps, c.gapsIn(site, site.RequestsFor(launcher.Launcher), launcher.classes)...)
		}
	}
	return gaps
}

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
