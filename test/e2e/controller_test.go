//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

// controller is Karpenter's own binary, with a key that has just the rights of the controller's role.
type controller struct {
	t       *testing.T
	cluster *sandbox.Cluster
	key     string
	process *sandbox.Process
}

func newController(t *testing.T, c *sandbox.Cluster) *controller {
	c.Kube.Apply(fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: karpenter}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: karpenter, namespace: %s}]`, c.KarpenterNamespace))
	return &controller{t: t, cluster: c, key: c.Cloud.EnforcedKey(c.RoleARN(c.ControllerRole))}
}

// settings are the Deployment's, so that Karpenter runs as nodejoin sees it.
func (k *controller) settings() map[string]string {
	c, settings := k.cluster, map[string]string{}
	deployment := sandbox.Must(c.Kube.Clientset.AppsV1().Deployments(c.KarpenterNamespace).Get(k.t.Context(), "karpenter", metav1.GetOptions{}))(k.t)
	for _, variable := range deployment.Spec.Template.Spec.Containers[0].Env {
		settings[variable.Name] = variable.Value
	}
	return settings
}

// start runs the controller, in place of any that runs already.
func (k *controller) start() {
	if k.process != nil {
		k.process.Kill()
	}
	c := k.cluster
	// Of two variables with one name, the later counts.
	env := append(c.Env(), "AWS_ACCESS_KEY_ID="+k.key, "KUBECONFIG="+c.Kube.KubeconfigFor(c.KarpenterNamespace, "karpenter"),
		"DISABLE_LEADER_ELECTION=true", "METRICS_PORT=0", "HEALTH_PROBE_PORT=0", "BATCH_IDLE_DURATION=100ms")
	for name, value := range k.settings() {
		env = append(env, name+"="+value)
	}
	process := sandbox.StartProcess(k.t, env, filepath.Join(karpenterDir, "controller"))
	k.process = process
	k.t.Cleanup(func() {
		if k.t.Failed() {
			lines := strings.Split(process.Output(), "\n")
			lines = slices.DeleteFunc(lines, func(line string) bool {
				return strings.Contains(line, `"message":"Starting `) || strings.Contains(line, "no subnets found")
			})
			k.t.Logf("Karpenter's last words:\n%s", strings.Join(lines[max(0, len(lines)-30):], "\n"))
		}
	})
}

func (k *controller) ended() bool {
	select {
	case <-k.process.Done():
		return true
	default:
		return false
	}
}

func (k *controller) wantRunning() {
	k.t.Helper()
	if k.ended() {
		k.t.Fatalf("Karpenter ended with exit %d", k.process.Wait())
	}
}

// checks returns every question that Karpenter's calls have put to IAM.
func (k *controller) checks() (checks []sandbox.Check) {
	for _, call := range k.cluster.Cloud.Calls() {
		if call.AccessKey == k.key {
			checks = append(checks, call.Checks...)
		}
	}
	return checks
}

// wasDenied is a condition: IAM has refused Karpenter the action.
func (k *controller) wasDenied(action string) func() error {
	return func() error {
		if !slices.ContainsFunc(k.checks(), func(check sandbox.Check) bool { return check.Action == action && !check.Allowed }) {
			return fmt.Errorf("%s has not been denied", action)
		}
		return nil
	}
}

// hasCalled is a condition: each of the calls has succeeded.
func (k *controller) hasCalled(names ...string) func() error {
	return func() error {
		missing := slices.Clone(names)
		for _, call := range k.cluster.Cloud.Calls() {
			if call.AccessKey == k.key && call.Status == http.StatusOK {
				missing = slices.DeleteFunc(missing, func(name string) bool { return name == call.Name() })
			}
		}
		if len(missing) > 0 {
			return fmt.Errorf("no call of %v has succeeded", missing)
		}
		return nil
	}
}
