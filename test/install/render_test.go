package install

import (
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	operators "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/test/sandbox"
)

var rendered map[string]string

// installs renders, by name, every kustomization, every component, the chart's variants and the bundle.
func installs(t *testing.T) map[string]string {
	t.Helper()
	if rendered != nil {
		return rendered
	}
	all := map[string]string{"bundle": asOLMWould(t)}
	err := filepath.WalkDir(path("config"), func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "kustomization.yaml" && !strings.Contains(read(t, file), "kind: Component") {
			dir := sandbox.Must(filepath.Rel(sandbox.Root(), filepath.Dir(file)))(t)
			all[dir] = sandbox.Kustomize(t, dir)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, permit := range plan.Permits {
		all["component "+string(permit)] = overlay(t, "default", string(permit))
		all["chart "+string(permit)] = chart(t, fmt.Sprintf("{operator: {allowWrites: [%s]}, repairJob: {enabled: true, allowWrites: [%[1]s]}}", permit))
	}
	all["chart"] = chart(t, "{}")
	all["chart with jobs"] = chart(t, "{repairJob: {enabled: true, hook: false}, driftReport: {enabled: true}}")
	all["chart with little"] = chart(t, "{metrics: {enabled: false}, affinity: null, tolerations: [], priorityClassName: '', repairJob: {enabled: true, allowWrites: []}}")
	all["chart with plain metrics"] = chart(t, "{metrics: {secure: false, serviceMonitor: {enabled: true}}, image: {digest: 'sha256:"+strings.Repeat("0", 64)+"'}}")
	all["chart with every value"] = chart(t, read(t, "testdata/every-value.yaml"))
	rendered = all
	return all
}

func overlay(t *testing.T, base, component string) string {
	t.Helper()
	// kustomize takes only relative paths.
	config := sandbox.Must(filepath.Rel(t.TempDir(), path("config")))(t)
	file := sandbox.WriteFile(t, "kustomization.yaml", fmt.Sprintf("resources: [%q]\ncomponents: [%q]\n", config+"/"+base, config+"/components/"+component))
	return sandbox.Kustomize(t, filepath.Dir(file))
}

func helm(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), sandbox.Tool(t, "helm"), append(args, "--namespace", namespace)...)
	cmd.Env = []string{"HOME=" + t.TempDir()}
	return cmd
}

func template(t *testing.T, values string) *exec.Cmd {
	return helm(t, "template", "nodejoin", path("charts/nodejoin"), "--include-crds", "--values", sandbox.WriteFile(t, "values.yaml", values))
}

func chart(t *testing.T, values string) string {
	t.Helper()
	return output(t, template(t, values))
}

// asOLMWould spells out the objects that OLM makes of the bundle.
func asOLMWould(t *testing.T) string {
	t.Helper()
	var documents []string
	add := func(format string, args ...any) { documents = append(documents, fmt.Sprintf(format, args...)) }
	inline := func(value any) []byte { return sandbox.Must(yaml.YAMLToJSON(sandbox.Must(yaml.Marshal(value))(t)))(t) }
	for _, file := range sandbox.Must(filepath.Glob(path("bundle/manifests/*")))(t) {
		add("%s", read(t, file))
	}
	csv := objectsOf(t, read(t, path("bundle/manifests/nodejoin.clusterserviceversion.yaml")))[0]
	strategy := typed[operators.ClusterServiceVersion](t, csv.Object).Spec.InstallStrategy.StrategySpec
	for _, deployment := range strategy.DeploymentSpecs {
		add("{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, namespace: %s}, spec: %s}", deployment.Name, namespace, inline(deployment.Spec))
		add("{apiVersion: v1, kind: ServiceAccount, metadata: {name: %s, namespace: %s}}", deployment.Spec.Template.Spec.ServiceAccountName, namespace)
	}
	for kind, grants := range map[string][]operators.StrategyDeploymentPermissions{"Role": strategy.Permissions, "ClusterRole": strategy.ClusterPermissions} {
		for i, grant := range grants {
			head := fmt.Sprintf("apiVersion: rbac.authorization.k8s.io/v1, metadata: {name: olm-%d, namespace: %q}", i, map[string]string{"Role": namespace}[kind])
			add("{%s, kind: %s, rules: %s}", head, kind, inline(grant.Rules))
			add("{%s, kind: %sBinding, roleRef: {kind: %[2]s, name: olm-%d}, subjects: [{kind: ServiceAccount, name: %s, namespace: %s}]}", head, kind, i, grant.ServiceAccountName, namespace)
		}
	}
	return strings.Join(documents, "\n---\n")
}

// workload is the pod of a Deployment, a Job or a CronJob.
type workload struct {
	kind string
	corev1.PodTemplateSpec
}

func workloadsOf(t *testing.T, manifests string) (all []workload) {
	t.Helper()
	for _, object := range objectsOf(t, manifests) {
		for _, at := range [][]string{{"spec", "template"}, {"spec", "jobTemplate", "spec", "template"}} {
			if pod, found, _ := unstructured.NestedMap(object.Object, at...); found {
				all = append(all, workload{object.GetKind(), typed[corev1.PodTemplateSpec](t, pod)})
			}
		}
	}
	return all
}

func workloadOf(t *testing.T, manifests, kind string) workload {
	t.Helper()
	for _, w := range workloadsOf(t, manifests) {
		if w.kind == kind {
			return w
		}
	}
	t.Fatalf("there is no %s", kind)
	return workload{}
}

// args are as the kubelet passes them, with $(NAME) filled in from the environment.
func (w workload) args() (args []string) {
	container := w.Spec.Containers[0]
	for _, arg := range container.Args {
		for _, variable := range container.Env {
			arg = strings.ReplaceAll(arg, "$("+variable.Name+")", variable.Value)
		}
		args = append(args, arg)
	}
	return args
}

// deploy applies an install and the cluster's policy, and has nodejoin run as the workload's account.
func deploy(t *testing.T, c *sandbox.Cluster, manifests, kind string) workload {
	t.Helper()
	c.Kube.Apply(installs(t)["config/base"] + "\n---\n" + manifests + "\n---\n" + c.PolicyYAML())
	w := workloadOf(t, manifests, kind)
	c.Kubeconfig = c.Kube.KubeconfigFor(namespace, w.Spec.ServiceAccountName)
	return w
}
