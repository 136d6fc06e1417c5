package karpenter

import (
	"regexp"
	"slices"
	"strings"

	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// SelectSubnets resolves selector terms as this version does: over the whole region, with no VPC filter.
func SelectSubnets(v Version, terms []snapshot.Term, all []snapshot.Subnet) []snapshot.Subnet {
	s := newSelector(v, terms)
	return pick(all, func(subnet *snapshot.Subnet) bool { return s.matches(subnet.ID, "", subnet.Tags) })
}

// SelectSecurityGroups is SelectSubnets for security groups.
func SelectSecurityGroups(v Version, terms []snapshot.Term, all []snapshot.SecurityGroup) []snapshot.SecurityGroup {
	s := newSelector(v, terms)
	return pick(all, func(group *snapshot.SecurityGroup) bool { return s.matches(group.ID, group.Name, group.Tags) })
}

// pick sizes its result first, because the elements are large.
func pick[T any](all []T, matches func(*T) bool) []T {
	var at []int
	for i := range all {
		if matches(&all[i]) {
			at = append(at, i)
		}
	}
	picked := slices.Grow([]T(nil), len(at))
	for _, i := range at {
		picked = append(picked, all[i])
	}
	return picked
}

// selector is a class's terms as the EC2 filters that Karpenter makes of them. Any term may match.
type selector struct {
	// byID holds the tags that each listed id must have as well.
	byID   map[string][]tagFilter
	names  []valueFilter
	byTags [][]tagFilter
}

type tagFilter struct {
	key   string
	anyOf []valueFilter
}

type valueFilter func(string) bool

func newSelector(v Version, terms []snapshot.Term) selector {
	s := selector{byID: map[string][]tagFilter{}}
	for _, term := range terms {
		switch {
		case term.ID != "" && v.AtLeast(0, 31):
			s.byID[term.ID] = nil
		case term.ID != "":
			s.byID[term.ID] = tagFilters(v, term.Tags)
		case term.Name != "":
			s.names = append(s.names, newValueFilter(term.Name))
		default:
			// An empty term becomes a call with no filter, which matches everything.
			s.byTags = append(s.byTags, tagFilters(v, term.Tags))
		}
	}
	return s
}

func tagFilters(v Version, tags map[string]string) []tagFilter {
	var filters []tagFilter
	for key, value := range tags {
		filter := tagFilter{key: key}
		for _, alternative := range TagValues(v, value) {
			filter.anyOf = append(filter.anyOf, newValueFilter(alternative))
		}
		filters = append(filters, filter)
	}
	return filters
}

// TagValues are the values that this version sends to EC2 for one tag of a selector. Commas part
// alternatives from 0.21 to 0.32, and are literal before and after.
func TagValues(v Version, value string) []string {
	if !v.AtLeast(0, 21) || v.AtLeast(0, 33) {
		return []string{value}
	}
	values := strings.Split(value, ",")
	for i := range values {
		values[i] = strings.TrimSpace(values[i])
	}
	return values
}

var wildcardToken = regexp.MustCompile(`(?s)\\.|.`)

// newValueFilter follows EC2: * is any text, ? is one character or none, and a backslash escapes.
func newValueFilter(pattern string) valueFilter {
	if !strings.ContainsAny(pattern, `*?\`) {
		return func(value string) bool { return value == pattern }
	}
	if !strings.ContainsAny(pattern, `?\`) {
		return starFilter(strings.Split(pattern, "*"))
	}
	expression := wildcardToken.ReplaceAllStringFunc(strings.ToValidUTF8(pattern, "?"), func(token string) string {
		switch token {
		case "*":
			return ".*"
		case "?":
			return ".?"
		case `\`:
			return `\\`
		}
		return regexp.QuoteMeta(strings.TrimPrefix(token, `\`))
	})
	compiled, err := regexp.Compile("(?s)^" + expression + "$")
	if err != nil {
		return func(string) bool { return false } // Only a pattern far longer than any tag is refused.
	}
	return compiled.MatchString
}

// starFilter matches the texts between stars in turn. It is the common case, and far quicker than a regexp.
func starFilter(texts []string) valueFilter {
	return func(value string) bool {
		rest, ok := strings.CutPrefix(value, texts[0])
		for i := 1; ok && i < len(texts)-1; i++ {
			_, rest, ok = strings.Cut(rest, texts[i])
		}
		return ok && strings.HasSuffix(rest, texts[len(texts)-1])
	}
}

func (s selector) matches(id, name string, tags map[string]string) bool {
	if filters, listed := s.byID[id]; listed && hasTags(tags, filters) {
		return true
	}
	return name != "" && anyMatches(s.names, name) ||
		slices.ContainsFunc(s.byTags, func(filters []tagFilter) bool { return hasTags(tags, filters) })
}

func hasTags(tags map[string]string, filters []tagFilter) bool {
	for _, filter := range filters {
		if value, ok := tags[filter.key]; !ok || !anyMatches(filter.anyOf, value) {
			return false
		}
	}
	return true
}

func anyMatches(filters []valueFilter, value string) bool {
	return slices.ContainsFunc(filters, func(matches valueFilter) bool { return matches(value) })
}
