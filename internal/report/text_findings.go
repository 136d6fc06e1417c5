package report

import (
	"fmt"
	"strings"

	"github.com/nodejoin/nodejoin/internal/plan"
)

// textMostOfOneCode is how many findings of one code are told in full.
const textMostOfOneCode = 8

var textSeverityColours = map[plan.Severity]textColour{
	plan.Error: textAlarm, plan.Unknown: textMagenta, plan.Warning: textYellow, plan.Info: textCyan,
}

// findings are numbered from 1, and chains refer to them by number.
func (p *textPage) findings(one plan.Plan) {
	all := one.Findings
	for start := 0; start < len(all); {
		end := start
		for end < len(all) && all[end].Code == all[start].Code && all[end].Severity == all[start].Severity {
			end++
		}
		told := end
		if end-start > textMostOfOneCode {
			told = start + textMostOfOneCode/2
		}
		for i := start; i < told; i++ {
			p.finding(i+1, all[i], len(one.Chains) > 1)
		}
		if told < end {
			p.moreFindings(told+1, all[told:end])
		}
		start = end
	}
}

func (p *textPage) findingTitle(number string, f plan.Finding) {
	p.line()
	p.line(textSpan{textBold, "[" + number + "] "}, textSpan{textSeverityColours[f.Severity], string(f.Severity)},
		textSpan{textBold, " " + string(f.Code)})
}

func (p *textPage) finding(number int, f plan.Finding, nameClasses bool) {
	p.findingTitle(fmt.Sprint(number), f)
	p.wrap(textPlain, f.Message, textIndent(4))
	if !strings.Contains(f.Message, f.Subject) {
		p.wrap(textPlain, f.Subject, textSpan{text: "    On:   "})
	}
	if nameClasses && !f.AllClasses && len(f.Classes) > 0 && (len(f.Classes) > 1 || f.Classes[0] != f.Subject) {
		p.wrap(textPlain, textList(f.Classes, 3), textSpan{text: "    For:  "})
	}
	lead := "    Seen: "
	for _, line := range f.Evidence {
		if len(f.Evidence) > 1 {
			lead += "- "
		}
		p.wrap(textPlain, line, textSpan{text: lead})
		lead = textIndent(10).text
	}
	p.wrap(textPlain, f.Fix, textSpan{textBold, "    Fix:  "})
	for line := range strings.Lines(f.Snippet) {
		p.line(textIndent(12), textSpan{textCyan, strings.TrimSuffix(line, "\n")})
	}
}

func (p *textPage) moreFindings(first int, rest []plan.Finding) {
	p.findingTitle(fmt.Sprintf("%d-%d", first, first+len(rest)-1), rest[0])
	var subjects []string
	for _, f := range rest {
		subjects = append(subjects, f.Subject)
	}
	p.wrap(textPlain, fmt.Sprintf("%d more of this kind, which -o json gives in full: %s.", len(rest), textList(subjects, 12)), textIndent(4))
}

// changes are never cut short: they are what the reader approves.
func (p *textPage) changes(changes []plan.Change) {
	if len(changes) > 0 {
		p.heading("Changes")
	}
	for _, c := range changes {
		p.line()
		p.wrap(textPlain, c.Summary, textSpan{textBold, "  * "})
		if c.Withheld != "" {
			p.wrap(textPlain, c.Withheld, textSpan{textYellow, "    Withheld: "})
		}
		for _, line := range c.Diff {
			colour := textPlain
			if strings.HasPrefix(line, "+") {
				colour = textGreen
			} else if strings.HasPrefix(line, "-") {
				colour = textRed
			}
			p.line(textIndent(4), textSpan{colour, line})
		}
	}
}
