package install

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

func offlineEnv(t *testing.T) []string {
	return []string{
		"HOME=" + t.TempDir(), "AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL=http://127.0.0.1:0",
		"AWS_ACCESS_KEY_ID=none", "AWS_SECRET_ACCESS_KEY=none",
	}
}

// offline runs nodejoin where no AWS answers, checks its exit code, and gives all that it printed.
func offline(t *testing.T, exit int, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), sandbox.Binary(t), args...)
	cmd.Env = offlineEnv(t)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != exit {
		t.Fatalf("nodejoin %q: want exit %d, got %v\n%s", args, exit, err, out)
	}
	return string(out)
}

func TestPermissionsNeedsNoCredentials(t *testing.T) {
	sample := path("config/samples/nodejoin_v1alpha1_nodejoinpolicy.yaml")
	for want, args := range map[string][]string{
		`"arn:aws:eks:*:*:cluster/*"`:                             nil,
		`"arn:aws-cn:eks:cn-north-1:*:cluster/demo"`:              {"--cluster=demo", "--region=cn-north-1"},
		`"arn:aws:iam::111122223333:role/KarpenterNodeRole-demo"`: {"-f", sample, "--region=us-west-2", "--account=111122223333", "--allow-writes=access"},
	} {
		if policy := offline(t, 0, append([]string{"permissions"}, args...)...); !json.Valid([]byte(policy)) || !strings.Contains(policy, want) {
			t.Errorf("%q: want a document with %s, got\n%s", args, want, policy)
		}
	}
}

func TestPermissionsRefusesWhatItCannotConfine(t *testing.T) {
	for args, cause := range map[string]string{
		"--allow-writes=tags --region=us-west-2":               "give -f or --cluster",
		"--allow-writes=tags --cluster=demo":                   "--region",
		"--allow-writes=iam --cluster=demo --region=us-west-2": "--allowed-roles",
		"--allow-writes=all":                                   `"all" is not one of`,
		"--cluster=*":                                          "not an EKS cluster's name",
		"--account=1111-2222-3333":                             "12 digits",
		"--require-boundary=name":                              "not an IAM policy's ARN",
		"--require-boundary=":                                  "is empty",
		"--part=2":                                             "the last is 1",
	} {
		out := offline(t, 2, strings.Fields("permissions "+args)...)
		if !strings.Contains(strings.Join(strings.Fields(out), " "), cause) || strings.Contains(out, "Statement") {
			t.Errorf("%s: want a refusal with %q, got\n%s", args, cause, out)
		}
	}
}

func TestPermissionsPrintsALargePolicyInParts(t *testing.T) {
	var roles []string
	for i := range 4 {
		roles = append(roles, fmt.Sprintf("KarpenterNodeRole-%d", i))
	}
	args := []string{"permissions", "--cluster=demo", "--region=us-west-2", "--allow-writes=access,iam,tags", "--allowed-roles=" + strings.Join(roles, ",")}
	if out := offline(t, 2, args...); !strings.Contains(out, "--part=2") || strings.Contains(out, "Statement") {
		t.Fatalf("want to be told of two parts, got\n%s", out)
	}
	if first, second := offline(t, 0, append(args, "--part=1")...), offline(t, 0, append(args, "--part=2")...); !strings.Contains(first, "eks:DescribeCluster") || !strings.Contains(second, "ec2:CreateTags") {
		t.Errorf("want the reads first and the tags last, got\n%s\n%s", first, second)
	}
}
