package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/nodejoin/nodejoin/internal/report"
)

// widest keeps prose readable in a wide window.
const widest = 100

// terminalWidth is false for a stream that is not a terminal.
func terminalWidth(stream any) (int, bool) {
	file, ok := stream.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0, false
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width, true
	}
	return 80, true
}

func isTerminal(stream any) bool {
	_, is := terminalWidth(stream)
	return is
}

func takesEscapes(w io.Writer) bool { return isTerminal(w) && os.Getenv("TERM") != "dumb" }

func styleFor(w io.Writer) report.Style {
	width, _ := terminalWidth(w)
	return report.Style{Width: min(width, widest), Colour: takesEscapes(w) && os.Getenv("NO_COLOR") == ""}
}

// progress tells of slow work on standard error. On a terminal each line replaces the last.
type progress struct {
	w     io.Writer
	mu    sync.Mutex
	shown int
}

func (p *progress) show(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	line := []rune(report.Harmless(text))
	width, terminal := terminalWidth(p.w)
	if !terminal {
		_, _ = fmt.Fprintln(p.w, string(line))
		return
	}
	line = line[:min(len(line), width-1)]
	_, _ = fmt.Fprintf(p.w, "\r%-*s", p.shown, string(line))
	p.shown = max(p.shown, len(line))
}

// clear must come before anything else is printed.
func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shown > 0 {
		_, _ = fmt.Fprintf(p.w, "\r%*s\r", p.shown, "")
		p.shown = 0
	}
}

// say writes a message of one or more lines that may quote users' text.
func say(w io.Writer, message string) {
	for line := range strings.Lines(strings.ReplaceAll(message, "\t", "  ")) {
		_, _ = fmt.Fprintln(w, report.Harmless(strings.TrimSuffix(line, "\n")))
	}
}
