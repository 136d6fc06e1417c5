package report

import (
	"cmp"
	"slices"

	"github.com/nodejoin/nodejoin/internal/arn"
	"github.com/nodejoin/nodejoin/internal/plan"
)

// chainState is what is known of a link, from best to worst.
type chainState int

const (
	chainSound chainState = iota
	chainNoted
	chainAtRisk
	chainUnseen
	chainBroken
)

var chainStateOf = map[plan.Severity]chainState{
	plan.Info: chainNoted, plan.Warning: chainAtRisk, plan.Unknown: chainUnseen, plan.Error: chainBroken,
}

// chainBlinded lists the links that a failed read in each concern leaves unjudged.
var chainBlinded = map[plan.Concern][]plan.Link{
	plan.Cluster: {
		plan.LinkClass, plan.LinkProfile, plan.LinkRole, plan.LinkAccess, plan.LinkIdentity,
		plan.LinkPermissions, plan.LinkSelectors, plan.LinkNetwork, plan.LinkBoot,
	},
	plan.NodeRole:   {plan.LinkProfile, plan.LinkRole},
	plan.Access:     {plan.LinkAccess},
	plan.Controller: {plan.LinkIdentity, plan.LinkPermissions},
	plan.Discovery:  {plan.LinkSelectors, plan.LinkNetwork},
	plan.Network:    {plan.LinkNetwork},
	plan.Boot:       {plan.LinkBoot},
}

// chainLink is one row of a drawn chain.
type chainLink struct {
	link         plan.Link
	label, value string
	state        chainState
	// findings are numbers in the report.
	findings []int
}

// chainLinks judges each link of a class. A link is sound only if there was something to check.
func chainLinks(c plan.Chain, findings []plan.Finding) []chainLink {
	seenIf := func(seen bool) chainState {
		if seen {
			return chainSound
		}
		return chainUnseen
	}
	selected := len(c.Subnets) > 0 && len(c.SecurityGroups) > 0
	var profile, matches string
	if c.Profile != "" || c.Role != "" {
		profile = cmp.Or(c.Profile, "managed by Karpenter")
	}
	if len(c.Subnets)+len(c.SecurityGroups) > 0 {
		matches = textCount(len(c.Subnets), "subnet", "subnets") + ", " + textCount(len(c.SecurityGroups), "security group", "security groups")
	}
	links := []chainLink{
		{link: plan.LinkClass, label: "class"},
		{link: plan.LinkProfile, label: "-> profile", value: profile, state: seenIf(profile != "")},
		{link: plan.LinkRole, label: "-> role", value: arn.Name(c.Role), state: seenIf(c.Role != "")},
		{link: plan.LinkAccess, label: "-> access", value: c.Access, state: seenIf(c.Access != "")},
		{link: plan.LinkIdentity, label: "controller", value: arn.Name(c.Controller), state: seenIf(c.Controller != "")},
		{link: plan.LinkPermissions, label: "-> permissions", state: seenIf(c.Controller != "")},
		{link: plan.LinkSelectors, label: "selectors", value: matches, state: seenIf(selected)},
		{link: plan.LinkNetwork, label: "-> network", state: seenIf(selected)},
		{link: plan.LinkBoot, label: "boot", value: c.AMIFamily},
	}
	for number, f := range findings {
		for _, marked := range chainMarks(c, f) {
			link := &links[slices.IndexFunc(links, func(l chainLink) bool { return l.link == marked })]
			link.state = max(link.state, chainStateOf[f.Severity])
			link.findings = append(link.findings, number+1)
		}
	}
	return links
}

// chainMarks gives the links of a class that a finding bears on.
func chainMarks(c plan.Chain, f plan.Finding) []plan.Link {
	// A failed read that names no class may hide a fault in any.
	mayHide := f.Severity == plan.Unknown && len(f.Classes) == 0
	if !f.Affects(c.Class) && !mayHide {
		return nil
	}
	if entry, _ := f.Code.Entry(); entry.Link != "" {
		return []plan.Link{entry.Link}
	}
	if f.Severity == plan.Unknown {
		return chainBlinded[f.Concern]
	}
	return nil
}
