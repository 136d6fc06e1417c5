package report

import (
	"regexp"
	"strings"
)

var (
	// markdownToken is a word, or a phrase in backticks with whatever touches it.
	markdownToken  = regexp.MustCompile("(?:`[^`]+`|\\S)+")
	markdownQuoted = regexp.MustCompile("^`([^`]+)`$")
	// markdownWord splits the punctuation of a sentence from a word.
	markdownWord = regexp.MustCompile(`^([("']*)(.*?)([)"',.;:]*)$`)
	// markdownInert is a word in which no renderer finds markup, a link, a mention or an emoji.
	markdownInert = regexp.MustCompile(`^(\pL|\pN)(\pL|\pN|['-])*$`)
	backticks     = regexp.MustCompile("`+")
)

// markdownProse keeps text as text. A word that could be more goes into a code span, because a
// backslash does not stop a forge from turning @name into a mention or #1 into a link.
func markdownProse(text string) string {
	return markdownToken.ReplaceAllStringFunc(Harmless(text), func(token string) string {
		parts := markdownWord.FindStringSubmatch(token)
		word := parts[2]
		if word == "" || markdownInert.MatchString(word) {
			return token
		}
		if quoted := markdownQuoted.FindStringSubmatch(word); quoted != nil {
			word = quoted[1]
		}
		return parts[1] + markdownCode(word) + parts[3]
	})
}

func markdownCode(text string) string {
	text = Harmless(text)
	ticks := markdownTicks(text, 1)
	if strings.Contains(text, "`") {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

func markdownFence(language string, lines []string) string {
	var body strings.Builder
	for _, line := range lines {
		body.WriteString(Harmless(line) + "\n")
	}
	fence := markdownTicks(body.String(), 3)
	return fence + language + "\n" + body.String() + fence + "\n\n"
}

// markdownTicks is a run of backticks that nothing in the text can close.
func markdownTicks(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}
