package iampolicy

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/micahhausler/aws-iam-policy/policy"
)

// condition is one key under one operator.
type condition struct {
	operator
	spelling string
	key      string
	wanted   []template

	null, ifExists, forAll, forAny bool
}

func compileConditions(block map[string]map[string]*policy.ConditionValue, variables bool) ([]condition, error) {
	var conditions []condition
	for _, spelling := range slices.Sorted(maps.Keys(block)) {
		base := condition{spelling: spelling}
		name := strings.ToLower(spelling)
		name, base.forAll = strings.CutPrefix(name, "forallvalues:")
		name, base.forAny = strings.CutPrefix(name, "foranyvalue:")
		name, base.ifExists = strings.CutSuffix(name, "ifexists")
		base.operator, base.null = operators[name], name == "null"
		read := literal
		if base.wildcards {
			read = wildcards
		}
		for _, key := range slices.Sorted(maps.Keys(block[spelling])) {
			if block[spelling][key] == nil {
				return nil, fmt.Errorf("its condition on %s has no value", key)
			}
			c := base
			c.key = key
			for _, text := range conditionValues(block[spelling][key]) {
				c.wanted = append(c.wanted, newTemplate(text, read, variables && c.variables))
			}
			conditions = append(conditions, c)
		}
	}
	return conditions, nil
}

func conditionValues(value *policy.ConditionValue) []string {
	texts, bools, numbers := value.Values()
	texts = slices.Clone(texts)
	for _, b := range bools {
		texts = append(texts, strconv.FormatBool(b))
	}
	for _, n := range numbers {
		texts = append(texts, strconv.FormatFloat(n, 'f', -1, 64))
	}
	return texts
}

func (c *condition) holds(context Context) truth {
	got, known := context.Lookup(c.key)
	switch {
	case !known || c.compare == nil && !c.null:
		return maybe
	case c.null:
		absent := strconv.FormatBool(len(got) == 0)
		return truthOf(slices.ContainsFunc(c.wanted, func(t template) bool { return strings.EqualFold(t.source, absent) }))
	case len(got) == 0 && c.forAny && c.ifExists:
		return maybe // AWS documents one as false and the other as true, and not the pair
	case len(got) == 0:
		return truthOf(c.ifExists || c.forAll || c.negated && !c.forAny)
	}
	all, some := yes, no
	for _, value := range got {
		matched := no
		for _, wanted := range c.wanted {
			matched = max(matched, wanted.match(value, context, c.compare))
		}
		matched = matched.negatedIf(c.negated)
		all, some = min(all, matched), max(some, matched)
	}
	switch {
	case c.forAll:
		return all
	case c.forAny || all == some:
		return some
	}
	// AWS does not say what a plain operator makes of several values.
	return maybe
}

// explain sets the condition beside what the request has.
func (c *condition) explain(context Context) string {
	text := fmt.Sprintf("%s %s %s", c.key, c.spelling, quoteTemplates(c.wanted))
	got, known := context.Lookup(c.key)
	switch {
	case !known:
		return text + ", and that key's value is not known from here"
	case len(got) == 0:
		return text + ", and the request has no such key"
	}
	return text + ", and the request has " + quote(got)
}

func quoteTemplates(templates []template) string {
	sources := make([]string, len(templates))
	for i, t := range templates {
		sources[i] = t.source
	}
	return quote(sources)
}

func quote(texts []string) string {
	const shown = 6
	quoted := make([]string, 0, shown+1)
	for _, text := range texts[:min(len(texts), shown)] {
		quoted = append(quoted, strconv.Quote(Readable(text)))
	}
	if len(texts) > shown {
		quoted = append(quoted, fmt.Sprintf("%d more", len(texts)-shown))
	}
	if len(texts) == 1 {
		return quoted[0]
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
