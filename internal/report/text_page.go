package report

import (
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Style says how text is laid out. The zero value is 80 columns without colour.
type Style struct {
	Width  int
	Colour bool
}

// textColour is the parameter of an SGR escape sequence.
type textColour string

const (
	textPlain   textColour = ""
	textBold    textColour = "1"
	textRed     textColour = "31"
	textAlarm   textColour = "1;31"
	textGreen   textColour = "32"
	textYellow  textColour = "33"
	textMagenta textColour = "35"
	textCyan    textColour = "36"
)

// Harmless spells out the characters with which a tag or a name could move the cursor, forge a
// line or reorder one.
func Harmless(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// textPage collects lines. Each of its methods makes the text that it is given harmless.
type textPage struct {
	Style
	b strings.Builder
}

type textSpan struct {
	colour textColour
	text   string
}

// line writes one line, however long.
func (p *textPage) line(spans ...textSpan) {
	var line string
	for _, span := range spans {
		if text := Harmless(span.text); p.Colour && span.colour != textPlain && text != "" {
			line += "\x1b[" + string(span.colour) + "m" + text + "\x1b[0m"
		} else {
			line += text
		}
	}
	p.b.WriteString(strings.TrimRight(line, " ") + "\n")
}

// textWords keeps a short command or quoted value whole, with the spaces in it.
var textWords = regexp.MustCompile("(?:`[^`]{1,66}`|\"[^\"]{0,40}\"|\\S)+")

// wrap writes a paragraph that hangs from its lead. It never cuts a word, so an ARN can be copied.
func (p *textPage) wrap(colour textColour, text string, lead ...textSpan) {
	width, indent := p.Width, 0
	if width <= 0 {
		width = 80
	}
	for _, span := range lead {
		indent += utf8.RuneCountInString(span.text)
	}
	var words []string
	column := indent
	for _, word := range textWords.FindAllString(text, -1) {
		length := utf8.RuneCountInString(Harmless(word))
		if len(words) > 0 && column+length > width {
			p.line(append(lead, textSpan{colour, strings.Join(words, " ")})...)
			lead, words, column = []textSpan{textIndent(indent)}, nil, indent
		}
		words = append(words, word)
		column += length + 1
	}
	p.line(append(lead, textSpan{colour, strings.Join(words, " ")})...)
}

func (p *textPage) heading(text string) {
	p.line()
	p.wrap(textBold, text)
}

func (p *textPage) flush(w io.Writer) error {
	_, err := io.WriteString(w, p.b.String())
	return err
}

func textIndent(columns int) textSpan { return textSpan{text: strings.Repeat(" ", columns)} }
