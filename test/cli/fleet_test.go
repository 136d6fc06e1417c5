package cli

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

func TestAFleetOfRegionsAndAccounts(t *testing.T) {
	t.Parallel()
	home := sandbox.New(t)
	// It has the same name, and is known to no kubeconfig.
	far := sandbox.New(t, sandbox.Options{Cloud: home.Cloud, Account: "444455556666", Region: "eu-west-1"})
	far.Policy.Spec.AssumeRole = far.RoleARN("platform")
	dark := sandbox.New(t, sandbox.Options{Cloud: home.Cloud, Kube: home.Kube, Name: "dark", Region: "us-east-1", AuthMode: sandbox.APIMode})
	dark.EditCluster(func(cluster *ekstypes.Cluster) {
		cluster.Endpoint, cluster.CertificateAuthority.Data, cluster.Identity.Oidc.Issuer = new("https://127.0.0.1:0"), new(""), new("https://dark.invalid")
	})
	far.UnmapNodeRole()
	dark.Untag(sandbox.DiscoveryTag, dark.PrivateSubnets[0])

	repo := t.TempDir()
	for name, c := range map[string]*sandbox.Cluster{"1-dark": dark, "2-far": far, "3-home": home} {
		sandbox.Must(0, os.Mkdir(filepath.Join(repo, name), 0o700))(t)
		for file, text := range map[string]string{"policy.yaml": c.PolicyYAML(), "class.yaml": classFile(c, "default", c.NodeRole)} {
			sandbox.Must(0, os.WriteFile(filepath.Join(repo, name, file), []byte(text), 0o600))(t)
		}
	}

	text := home.Run("plan", "-f", repo)
	wantNoWrite(t, text, 1, "3 policies", "BROKEN demo (eu-west-1, 444455556666)", "ok demo (us-west-2, 111122223333)", "dark (us-east-1, 111122223333)")
	wantNoWrite(t, home.Run("plan", "-f", repo, "--cluster", "typo"), 2, "they are for dark, demo")
	if picked := home.Run("plan", "-f", repo, "--cluster", "dark", "-o", "json"); len(picked.Policies) != 1 {
		t.Fatalf("want one policy\n%s", picked)
	}

	planned := home.Run("plan", "-f", repo, "-o", "json")
	if !slices.Equal(planned.Actions(), []string{"CreateTags", "CreateAccessEntry"}) {
		t.Fatalf("want a tag for one cluster and an entry for the other\n%s", planned)
	}
	stored := home.Run("snapshot", "-f", repo)
	want(t, stored, 2, "dark")
	if replayed := offline(t, stored.Stdout, "plan", "--snapshot", "-", "-o", "json"); replayed.Stdout != planned.Stdout {
		t.Fatalf("the snapshot gives\n%s\nand not\n%s", replayed, planned)
	}

	repaired := home.Run("repair", "--yes", "-f", repo, "--expect-plan", decodeRepair(t, planned).Digest)
	wantWrites(t, repaired, 2, "ec2:CreateTags", "eks:CreateAccessEntry")
	if !far.EntryAdmits(far.NodeRole) || dark.Tags(dark.PrivateSubnets[0])[sandbox.DiscoveryTag] != "dark" {
		t.Fatalf("want each write in its own account and region\n%s", repaired)
	}
}
