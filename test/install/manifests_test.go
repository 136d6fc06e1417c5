package install

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	olm "github.com/operator-framework/api/crds"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

// monitoringCRD stands in for one of the Prometheus Operator's, so only an object's metadata is checked.
const monitoringCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {plural: %[1]s, kind: %s}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`

func TestAPIServerAcceptsEveryManifestAndItsPods(t *testing.T) {
	k := sandbox.NewKube(t, sandbox.V1)
	k.Apply(installs(t)["config/base"])
	k.Apply(fmt.Sprintf(monitoringCRD, "servicemonitors", "ServiceMonitor"))
	k.Apply(fmt.Sprintf(monitoringCRD, "prometheusrules", "PrometheusRule"))
	k.Apply(string(sandbox.Must(yaml.Marshal(olm.ClusterServiceVersion()))(t)))
	admit := func(w workload) error {
		pod := &corev1.Pod{ObjectMeta: w.ObjectMeta, Spec: w.Spec}
		pod.Name, pod.Namespace = "nodejoin", namespace
		return k.Client.Create(t.Context(), pod, client.DryRunAll)
	}

	tried := map[string]bool{}
	for name, manifests := range installs(t) {
		for _, object := range objectsOf(t, manifests) {
			text := fmt.Sprint(object.Object)
			if tried[text] {
				continue
			}
			tried[text] = true
			// OLM gives the bundle's objects their namespace.
			if object.GetNamespace() == "" && (name == "bundle" || name == "config/manifests") && sandbox.Must(k.Client.IsObjectNamespaced(object))(t) {
				object.SetNamespace(namespace)
			}
			err := k.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("test"), client.ForceOwnership, client.DryRunAll)
			if err != nil {
				t.Errorf("%s: %s %s: %v", name, object.GetKind(), object.GetName(), err)
			}
		}
		for _, w := range workloadsOf(t, manifests) {
			if err := admit(w); err != nil {
				t.Errorf("%s: the pod of the %s: %v", name, w.kind, err)
			}
		}
	}

	lax := workloadOf(t, installs(t)["config/default"], "Deployment")
	lax.Spec.SecurityContext.SeccompProfile = nil
	if err := admit(lax); err == nil || !strings.Contains(err.Error(), `violates PodSecurity "restricted`) {
		t.Errorf("the namespace must enforce restricted pod security, got %v", err)
	}
}

func TestBinaryAcceptsEveryWorkloadsArguments(t *testing.T) {
	// Each command looks for its cluster only once its flags have passed.
	missing := t.TempDir() + "/missing"
	var tried [][]string
	for name, manifests := range installs(t) {
		for _, w := range workloadsOf(t, manifests) {
			if slices.ContainsFunc(tried, func(args []string) bool { return slices.Equal(args, w.args()) }) {
				continue
			}
			tried = append(tried, w.args())
			if out := offline(t, 2, append(w.args(), "--kubeconfig", missing)...); !strings.Contains(out, missing) {
				t.Errorf("%s: nodejoin %q stopped before it looked for the cluster:\n%s", name, w.args(), out)
			}
		}
	}
}

func TestPodsNeedNeitherKarpentersNodesNorTheirRole(t *testing.T) {
	for _, name := range []string{"config/default", "config/repair-job", "config/drift-report", "chart with jobs", "bundle"} {
		for _, w := range workloadsOf(t, installs(t)[name]) {
			terms := w.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
			for _, label := range []string{"karpenter.sh/nodepool", "karpenter.sh/provisioner-name"} {
				avoids := func(r corev1.NodeSelectorRequirement) bool {
					return r.Key == label && r.Operator == corev1.NodeSelectorOpDoesNotExist
				}
				if len(terms) != 1 || !slices.ContainsFunc(terms[0].MatchExpressions, avoids) {
					t.Errorf("%s: the %s may run on a node with %s", name, w.kind, label)
				}
			}
			if !slices.Contains(w.Spec.Containers[0].Env, corev1.EnvVar{Name: "AWS_EC2_METADATA_DISABLED", Value: "true"}) {
				t.Errorf("%s: the %s may act as its node", name, w.kind)
			}
		}
	}
}
