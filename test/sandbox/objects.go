package sandbox

import (
	"errors"
	"io"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// Apply creates or updates each object of a YAML stream, with its status if it has one. It is a server-side
// apply with one owner, so a field that an earlier Apply set and this one leaves out is removed.
func (k *Kube) Apply(manifest string) {
	k.t.Helper()
	decoder := utilyaml.NewYAMLOrJSONDecoder(strings.NewReader(manifest), 4096)
	for {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return
		}
		check(k.t, err)
		if len(object.Object) == 0 {
			continue
		}
		status, hasStatus := object.Object["status"]
		check(k.t, k.Client.Apply(k.t.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("sandbox"), client.ForceOwnership))
		if object.GetKind() == "CustomResourceDefinition" {
			k.awaitCRD(object.GetName())
		} else if hasStatus {
			k.PatchStatus(object, string(Must(yaml.Marshal(status))(k.t)))
		}
	}
}

// Object names an object, for Get, Patch and Delete. The name of a namespaced one is "namespace/name".
func Object(apiVersion, kind, name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetAPIVersion(apiVersion)
	object.SetKind(kind)
	object.SetName(name)
	if namespace, name, namespaced := strings.Cut(name, "/"); namespaced {
		object.SetNamespace(namespace)
		object.SetName(name)
	}
	return object
}

// Get fills in the object and returns it.
func (k *Kube) Get(object *unstructured.Unstructured) *unstructured.Unstructured {
	k.t.Helper()
	check(k.t, k.Client.Get(k.t.Context(), client.ObjectKeyFromObject(object), object))
	return object
}

// Patch applies a merge patch written in YAML: lists are replaced, and null removes a field.
func (k *Kube) Patch(object client.Object, patch string) {
	k.t.Helper()
	check(k.t, k.Client.Patch(k.t.Context(), object, mergePatch(k.t, patch), client.FieldOwner("sandbox")))
}

// PatchStatus merges YAML into the object's status.
func (k *Kube) PatchStatus(object client.Object, status string) {
	k.t.Helper()
	patch := `{"status": ` + string(Must(yaml.YAMLToJSON([]byte(status)))(k.t)) + `}`
	check(k.t, k.Client.Status().Patch(k.t.Context(), object, mergePatch(k.t, patch)))
}

// Delete removes the object. As no garbage collector runs, it leaves the object's dependents.
func (k *Kube) Delete(object client.Object) {
	k.t.Helper()
	check(k.t, k.Client.Delete(k.t.Context(), object, client.PropagationPolicy(metav1.DeletePropagationBackground)))
}

func mergePatch(t T, patch string) client.Patch {
	t.Helper()
	return client.RawPatch(types.MergePatchType, Must(yaml.YAMLToJSON([]byte(patch)))(t))
}
