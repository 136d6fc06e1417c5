package shell

import (
	"os/exec"
	"strings"
	"testing"
)

func TestAShellGetsBackTheSameWords(t *testing.T) {
	words := []string{"plain", "", "two words", "it's", "$(echo x)", "`echo x`", "a;b", "*", "~", "=ls", "line\n", `{"a":"b"}`, "#", `\`}
	out, err := exec.CommandContext(t.Context(), "sh", "-c", Command(append([]string{"printf", "%s|"}, words...)...)).Output()
	if want := strings.Join(words, "|") + "|"; err != nil || string(out) != want {
		t.Errorf("got %q (%v), want %q", out, err, want)
	}
}

func TestPlainWordsStayPlain(t *testing.T) {
	const want = "aws iam get-role --role-name=arn:aws:iam::1:role/a_b"
	if got := Command(strings.Fields(want)...); got != want {
		t.Errorf("got %s", got)
	}
}
