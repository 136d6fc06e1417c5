package scenarios

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

func TestEveryKubernetesListIsPaged(t *testing.T) {
	t.Parallel()
	c := sandbox.New(t)
	c.AddNodeClass("last")
	c.Kube.Patch(c.NodeClass("last"), `spec: {metadataOptions: {httpEndpoint: disabled}}`)
	for i := range 3 {
		launchClaim(c, fmt.Sprint("stuck-", i), time.Hour)
	}
	c.InterceptKube(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r.URL.RawQuery = strings.Replace(r.URL.RawQuery, "limit=500", "limit=1", 1)
		next.ServeHTTP(w, r)
	})
	printedAs(t, wantPlan(t, c, "ClaimsLeftOver", "InstanceMetadataDisabled"), "ClaimsLeftOver", "3 claims")
}

// grantReader lets a service account read all that a plan needs but Karpenter's kinds, of which it gets those given.
func grantReader(c *sandbox.Cluster, karpenterKinds string) {
	c.Kube.Apply(`
apiVersion: v1
kind: ServiceAccount
metadata: {name: reader, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: reader}
rules:
- {apiGroups: [karpenter.sh, karpenter.k8s.aws], resources: [` + karpenterKinds + `], verbs: [list]}
- {apiGroups: [apps], resources: [deployments, daemonsets], verbs: [list]}
- {apiGroups: [""], resources: [serviceaccounts], verbs: [get]}
- {apiGroups: [""], resources: [configmaps], resourceNames: [aws-auth], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reader}
subjects: [{kind: ServiceAccount, name: reader, namespace: kube-system}]`)
	c.Kubeconfig = c.Kube.KubeconfigFor("kube-system", "reader")
}

func TestAForbiddenKindIsUnknownOnlyIfItExists(t *testing.T) {
	t.Parallel()
	t.Run("it exists", func(t *testing.T) {
		t.Parallel()
		c := sandbox.New(t)
		grantReader(c, "nodepools, ec2nodeclasses")
		printedAs(t, wantReported(t, c, "ReadFailed"), "ReadFailed", "nodeclaims.karpenter.sh is forbidden")
	})
	t.Run("it does not", func(t *testing.T) {
		t.Parallel()
		// With no version known, only discovery can tell that there are no Provisioners.
		c := sandbox.New(t)
		c.Kube.Delete(c.KarpenterDeployment())
		grantReader(c, "nodepools, ec2nodeclasses, nodeclaims")
		wantSound(t, c)
	})
}

func TestARenamedKarpenterIsFoundAndNoneOfItsSecretsAreStored(t *testing.T) {
	t.Parallel()
	const secret = "hunter2"
	c := sandbox.New(t)
	c.Kube.Patch(c.KarpenterDeployment(), `metadata: {labels: null}`)
	c.SetKarpenterEnv("HTTPS_PROXY", "https://user:"+secret+"@proxy.test")
	c.PatchClass(`userData: "#!/bin/bash\nagent --token ` + secret + `"`)
	c.Kube.Patch(sandbox.AWSAuth(), `data: {notes: `+secret+`}`)
	stored := c.Run("snapshot", "-f", c.PolicyFile())
	if stored.Exit != 0 || strings.Contains(stored.Stdout, secret) || !strings.Contains(stored.Stdout, `"1.14.0"`) {
		t.Errorf("want Karpenter's version and no secret\n%s", stored)
	}
}
