package controllers

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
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
	var live struct {
		Status struct {
			InstanceProfile string             `json:"instanceProfile"`
			Conditions      []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	// A status that does not decode adds nothing to the mark. The pass reports it.
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(o.(*unstructured.Unstructured).Object, &live)
	parts := []string{specMark(o), live.Status.InstanceProfile}
	for _, c := range live.Status.Conditions {
		parts = append(parts, fmt.Sprint(c.Type, "=", c.Status, "/", c.Reason))
	}
	slices.Sort(parts)
	t.mark = strings.Join(parts, " ")
}

func specMark(o metav1.Object) string { return fmt.Sprint(o.GetUID(), "/", o.GetGeneration()) }
