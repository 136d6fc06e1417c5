package explain

import (
	"slices"
	"strings"
	"testing"

	"github.com/nodejoin/nodejoin/internal/plan"
)

func codesOf(t *testing.T, log string) (codes []plan.Code) {
	t.Helper()
	symptoms, err := Logs(strings.NewReader(log))
	if err != nil {
		t.Fatal(err)
	}
	for _, symptom := range symptoms {
		for _, entry := range symptom.Entries {
			codes = append(codes, entry.Code)
		}
	}
	return codes
}

func TestEveryCodeIsDescribedAndFoundByItsOwnLines(t *testing.T) {
	for _, entry := range plan.Entries() {
		if found, err := Code(strings.ToUpper(string(entry.Code))); err != nil || found.Meaning == "" || found.Mend == "" {
			t.Errorf("%s: %+v, %v", entry.Code, found, err)
		}
		for _, line := range entry.Logs {
			if !slices.Contains(codesOf(t, "E0101 "+strings.ReplaceAll(line, "…", " any text ")), entry.Code) {
				t.Errorf("%s is not found by %q", entry.Code, line)
			}
		}
	}
}

func TestLinesAsTheirProgramsWriteThem(t *testing.T) {
	for line, want := range map[string]plan.Code{
		`E0601 12:00:01.1 2716 kubelet_node_status.go:96] "Unable to register node with API server" err="Unauthorized" node="ip-10-0-1-5.ec2.internal"`:                                                      plan.NodeRoleNotMapped,
		`"Unable to register node with API server" err="nodes is forbidden: User \"arn:aws:sts::111122223333:assumed-role/nodes/i-0a\" cannot create resource \"nodes\" in API group \"\""`:                  plan.AccessEntryWrongType,
		`{"level":"ERROR","message":"failed launching nodeclaim","error":"creating instance, AuthFailure.ServiceLinkedRoleCreationNotPermitted: The provided credentials do not have permission to create"}`: plan.SpotRoleMissing,
		`User: arn:aws:sts::111122223333:assumed-role/nodes/i-0a is not authorized to perform: ecr:GetAuthorizationToken on resource: *`:                                                                     plan.NodeRoleLacksPermissions,
	} {
		if got := codesOf(t, line); !slices.Contains(got, want) {
			t.Errorf("want %s, got %v for %s", want, got, line)
		}
	}
}

func TestAHealthyLogHasNoSymptom(t *testing.T) {
	const log = `I0601 kubelet_node_status.go:73] "Attempting to register node" node="ip-10-0-1-5"
I0601 kubelet_node_status.go:76] "Successfully registered node" node="ip-10-0-1-5"
{"level":"INFO","message":"launched nodeclaim","provider-id":"aws:///us-west-2a/i-0a"}
{"level":"INFO","message":"registered nodeclaim"}
Unauthorized, and only then: Unable to register node with API server`
	if got := codesOf(t, log); got != nil {
		t.Errorf("got %v", got)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("x", len(p))), nil }

func TestAnEndlessLogIsRefused(t *testing.T) {
	if _, err := Logs(endless{}); err == nil || !strings.Contains(err.Error(), "limit of 16 MiB") {
		t.Errorf("err = %v", err)
	}
}
