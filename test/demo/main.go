// Command demo breaks a cluster in the sandbox, and has the built nodejoin plan and repair it.
// It fails unless the cluster is sound afterwards.
package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

func main() { sandbox.Main(script(demonstrate)) }

func demonstrate(t sandbox.T) {
	heading("Starting the sandbox: etcd, kube-apiserver and a stand-in for AWS, all on loopback")
	c := sandbox.New(t, sandbox.Options{AuthMode: sandbox.ConfigMapMode})

	heading("Breaking the cluster in four ways, each from a public bug report")
	for _, fault := range []struct {
		story string
		cause func()
	}{
		{"Karpenter was upgraded, and its IAM policy was not.", c.OutdateControllerPolicy},
		{"aws-auth maps the role that nodes had before the upgrade.", c.MapFormerNodeRole},
		{"The new node role has only AmazonSSMManagedInstanceCore.", c.LeaveNodeRoleOnlySSM},
		{`Karpenter may terminate only instances named "*karpenter*"; these are "workers".`, c.TerminateOnlyByName},
	} {
		fault.cause()
		fmt.Println(fault.story)
	}

	heading("cat policy.yaml")
	fmt.Print(c.PolicyYAML())
	policy := c.PolicyFile()
	nodejoin := func(wantExit int, wantWrites bool, args ...string) {
		heading("nodejoin " + strings.Join(args, " ") + " -f policy.yaml")
		result := c.Run(append(args, "-f", policy)...)
		shown := strings.ReplaceAll(result.Stdout, policy, "policy.yaml")
		if _, rest, repeated := strings.Cut(shown, "Plan digest:"); repeated && wantWrites {
			shown = "[the same plan again]\nPlan digest:" + rest
		}
		fmt.Print(shown)
		fmt.Printf("\n[exit %d; the sandbox saw %d writes]\n", result.Exit, len(result.Writes))
		if result.Exit != wantExit || (len(result.Writes) > 0) != wantWrites {
			fmt.Fprint(os.Stderr, result.Stderr)
			t.Fatalf("want exit %d and writes %t, got exit %d and writes %v", wantExit, wantWrites, result.Exit, result.Writes)
		}
	}
	nodejoin(1, false, "plan")
	nodejoin(0, true, "repair", "--yes")
	nodejoin(0, false, "plan")

	// Exit 0 leaves room for warnings, and a clean plan has none.
	if alarms := c.Plan().Alarms(); len(alarms) > 0 {
		t.Fatalf("the last plan is not clean: %v", alarms)
	}
}

func heading(text string) { fmt.Printf("\n==> %s\n\n", text) }
