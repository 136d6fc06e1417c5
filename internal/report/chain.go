package report

import (
	"cmp"
	"slices"

	"github.com/nodejoin/nodejoin/internal/arn"
	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/words"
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

// chainMostNumbers is how many findings a link points at.
const chainMostNumbers = 4

// chainLink is one row of a drawn chain.
type chainLink struct {
	link         plan.Link
	label, value string
	state        chainState
	// findings are numbers in the report: at most one more than are shown.
	findings []int
}

// chainLinks are a class's links before any finding. One is sound only if there was something to check.
func chainLinks(c plan.Chain) []chainLink {
	seenIf := func(seen bool) chainState {
		if seen {
			return chainSound
		}
		return chainUnseen
	}
	selected := len(c.Subnets) > 0 && len(c.SecurityGroups) > 0
	var source, profile, matches string
	if c.Proposed {
		source = "as in your file, not as it is live"
	}
	if c.Profile != "" || c.Role != "" {
		profile = cmp.Or(c.Profile, "managed by Karpenter")
	}
	if len(c.Subnets)+len(c.SecurityGroups) > 0 {
		matches = words.Count(len(c.Subnets), "subnet", "subnets") + ", " + words.Count(len(c.SecurityGroups), "security group", "security groups")
	}
	return []chainLink{
		{link: plan.LinkClass, label: "class", value: source},
		{link: plan.LinkProfile, label: "-> profile", value: profile, state: seenIf(profile != "")},
		{link: plan.LinkRole, label: "-> role", value: arn.Name(c.Role), state: seenIf(c.Role != "")},
		{link: plan.LinkAccess, label: "-> access", value: c.Access, state: seenIf(c.Access != "")},
		{link: plan.LinkIdentity, label: "controller", value: arn.Name(c.Controller), state: seenIf(c.Controller != "")},
		{link: plan.LinkPermissions, label: "-> permissions", state: seenIf(c.Controller != "")},
		{link: plan.LinkSelectors, label: "selectors", value: matches, state: seenIf(selected)},
		{link: plan.LinkNetwork, label: "-> network", state: seenIf(selected)},
		{link: plan.LinkBoot, label: "boot", value: c.AMIFamily},
	}
}

// chainsJudged gives the links of each class, marked by the findings.
func chainsJudged(one plan.Plan) [][]chainLink {
	judged, byClass := make([][]chainLink, len(one.Chains)), map[string][]chainLink{}
	for i, c := range one.Chains {
		judged[i] = chainLinks(c)
		byClass[c.Class] = judged[i]
	}
	for i, f := range one.Findings {
		marked := chainMarks(f)
		if f.MayAffectAll() {
			for _, links := range judged {
				chainMark(links, marked, f.Severity, i+1)
			}
			continue
		}
		for _, class := range f.Classes {
			chainMark(byClass[class], marked, f.Severity, i+1)
		}
	}
	return judged
}

// chainMarks gives the links that a finding bears on.
func chainMarks(f plan.Finding) []plan.Link {
	if entry, _ := f.Code.Entry(); entry.Link != "" {
		return []plan.Link{entry.Link}
	}
	if f.Severity == plan.Unknown {
		return chainBlinded[f.Concern]
	}
	return nil
}

func chainMark(links []chainLink, marked []plan.Link, severity plan.Severity, number int) {
	for i := range links {
		if link := &links[i]; slices.Contains(marked, link.link) {
			link.state = max(link.state, chainStateOf[severity])
			if len(link.findings) <= chainMostNumbers {
				link.findings = append(link.findings, number)
			}
		}
	}
}
