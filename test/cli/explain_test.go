package cli

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

func TestExplainACode(t *testing.T) {
	want(t, offline(t, "", "explain", "noderolenotmapped"), 0, "NodeRoleNotMapped (error, access)", "Unable to register node", "Declare the role")
	want(t, offline(t, "", "explain", "RoleNotMaped"), 2, `no code "RoleNotMaped"`, "NodeRoleNotMapped")
	want(t, offline(t, "", "explain", "zzz"), 2, "explain --list")
	want(t, offline(t, "", "explain", "kubelet.log"), 2, "nodejoin explain < FILE")
	want(t, offline(t, "", "explain", "--list"), 0, "AccessEntryStale access error", "ReadFailed cluster unknown")
	want(t, offline(t, "", "__complete", "explain", "AccessEntryS"), 0, "AccessEntryStale")
}

func TestExplainALog(t *testing.T) {
	const rejected = `kubelet[27]: E0601 "Unable to register node with API server" err="Unauthorized" node="ip-10-0-1-5"` + "\n"
	log := "kubelet[27]: starting\n" + strings.Repeat(rejected, 3) + `{"level":"ERROR","error":"AuthFailure.ServiceLinkedRoleCreationNotPermitted"}` + "\n"
	clean := offline(t, log, "explain")
	want(t, clean, 0, "Line 2, and 2 more like it", "NodeRoleNotMapped (error, access)", "Line 5", "SpotRoleMissing", "Next: nodejoin plan")

	crlf := strings.ReplaceAll(log, "\n", "\r\n")
	for name, saved := range map[string]string{
		"CRLF": crlf, "a byte-order mark": "\uFEFF" + log,
		"UTF-16": sandbox.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf))(t),
	} {
		if r := offline(t, saved, "explain"); r.Stdout != clean.Stdout {
			t.Errorf("%s gave another result\n%s", name, r)
		}
	}
	if r := offline(t, "\x1b[2J"+rejected, "explain"); strings.Contains(r.Stdout, "\x1b") || !strings.Contains(r.Stdout, "NodeRoleNotMapped") {
		t.Errorf("want the escape spelt out\n%s", r)
	}
	want(t, offline(t, "all is well\n", "explain"), 0, "No line of this log")
	want(t, offline(t, "", "explain"), 2, "standard input is empty")
	want(t, offline(t, strings.Repeat("x", 16<<20+1), "explain"), 2, "limit of 16 MiB")
}
