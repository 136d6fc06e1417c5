package controllers

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// These functions decide which changes are worth a pass.

func markData(o metav1.Object, t *trace) {
	data, _, _ := unstructured.NestedStringMap(o.(*unstructured.Unstructured).Object, "data")
	t.mark = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", data)))
}

// markKarpenterDeployment has only metadata to go on. A Karpenter that shows its name in none of
// it is still found by each pass.
func markKarpenterDeployment(o metav1.Object, t *trace) {
	names := append(slices.Collect(maps.Values(o.GetLabels())), o.GetName(), o.GetNamespace())
	if slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, "karpenter") }) {
		t.mark = specMark(o)
	}
}

// markKarpenterCRD counts status changes too, since a CRD is served only once it is established.
func markKarpenterCRD(o metav1.Object, t *trace) {
	if _, ok := resourceOfCRD(o.GetName()); ok {
		t.mark = o.GetResourceVersion()
	}
}

// markClassOrPool leaves out the parts of the status that move with every node: a pool's
// resources, and the order of a class's subnets.
func markClassOrPool(o metav1.Object, t *trace) {
	status, _ := o.(*unstructured.Unstructured).Object["status"].(map[string]any)
	parts := []string{specMark(o), fmt.Sprint(status["instanceProfile"])}
	conditions, _ := status["conditions"].([]any)
	for _, c := range conditions {
		if c, ok := c.(map[string]any); ok {
			parts = append(parts, fmt.Sprint(c["type"], "=", c["status"], "/", c["reason"]))
		}
	}
	slices.Sort(parts)
	t.mark = strings.Join(parts, " ")
}

func specMark(o metav1.Object) string { return fmt.Sprint(o.GetUID(), "/", o.GetGeneration()) }
