package cli

import (
	"strings"
	"testing"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

func TestSnapshot(t *testing.T) {
	t.Parallel()
	c := sandbox.New(t)
	c.LeaveNodeRoleOnlySSM()
	c.TerminateOnlyByName()
	breakAccessAndTags(c)
	c.PatchClass(`userData: "#!/bin/bash\nexport TOKEN=hunter2"`)
	c.SetKarpenterEnv("LICENCE_KEY", "hunter2")
	c.SetKarpenterEnv("HTTPS_PROXY", "http://me:hunter2@proxy.invalid")
	c.Kube.Patch(c.NodeClass("default"), `metadata: {annotations: {note: hunter2}}`)

	taken := c.Run("snapshot", "-f", c.PolicyFile())
	wantNoWrite(t, taken, 0, `"kind": "Snapshot"`, `"format": 1`)
	for _, secret := range []string{"hunter2", c.AccessKey, "k8s-aws-v1.", "PRIVATE KEY"} {
		if strings.Contains(taken.Stdout, secret) {
			t.Errorf("the snapshot holds %q", secret)
		}
	}

	path := sandbox.WriteFile(t, "snapshot.json", taken.Stdout)
	for _, format := range []string{"text", "json", "markdown", "terraform"} {
		live, stored := c.Run("plan", "-f", c.PolicyFile(), "-o", format), offline(t, "", "plan", "--snapshot", path, "-o", format)
		liveReport, _, _ := strings.Cut(live.Stdout, "\nNext: ")
		storedReport, _, _ := strings.Cut(stored.Stdout, "\nNext: ")
		if live.Exit != 1 || stored.Exit != 1 || liveReport != storedReport {
			t.Fatalf("the snapshot gives\n%s\nand not\n%s", stored, live)
		}
	}

	t.Log("files are judged against it, and what it does not hold is unknown")
	want(t, offline(t, classFile(c, "default", "Unread"), "plan", "--snapshot", path, "-f", "-"), 1, "unknown ReadFailed", "Unread")
	c.Policy.Spec.ReportOnly = append(c.Policy.Spec.ReportOnly, "access")
	want(t, offline(t, c.PolicyYAML(), "plan", "--snapshot", path, "-f", "-"), 1, "spec.reportOnly lists access")
	c.Policy.Spec.Region = "eu-west-1"
	want(t, offline(t, c.PolicyYAML(), "plan", "--snapshot", path, "-f", "-"), 2, "does not hold the cluster demo")

	want(t, offline(t, taken.Stdout[:1000], "plan", "--snapshot", "-"), 2, "standard input: this is not a whole snapshot")
	want(t, offline(t, "", "plan", "-f", path), 2, "nodejoin plan --snapshot")
}
