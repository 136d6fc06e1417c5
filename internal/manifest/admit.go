package manifest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
)

// Admit does to a policy what the API server does on `kubectl create`: it refuses unknown fields,
// fills in the defaults, and applies the CRD's schema and rules. It changes the object.
func Admit(object *unstructured.Unstructured) (*v1alpha1.NodeJoinPolicy, error) {
	if object.GroupVersionKind() != policyKind {
		return nil, fmt.Errorf("the kind %q of %q is not known; a policy has apiVersion %s and kind %s",
			object.GetKind(), object.GetAPIVersion(), policyKind.GroupVersion(), policyKind.Kind)
	}
	rules, err := policySchema()
	if err != nil {
		return nil, err
	}
	delete(object.Object, "status")
	if faults := rules.faults(object); len(faults) > 0 {
		if len(faults) > maxErrors {
			faults = append(faults[:maxErrors], fmt.Sprintf("and %d more", len(faults)-maxErrors))
		}
		return nil, fmt.Errorf("the policy %q is not valid:\n  %s", object.GetName(), strings.Join(faults, "\n  "))
	}
	var policy v1alpha1.NodeJoinPolicy
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &policy); err != nil {
		return nil, fmt.Errorf("the policy %q is not valid: %w", object.GetName(), err)
	}
	return &policy, nil
}

func (s *schema) faults(object *unstructured.Unstructured) []string {
	meta, _, unknown, err := objectmeta.GetObjectMetaWithOptions(object.Object,
		objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return []string{"metadata: " + err.Error()}
	}
	unknown = append(unknown, pruning.PruneWithOptions(object.Object, s.structure, true,
		structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})...)
	var faults []string
	for _, path := range unknown {
		faults = append(faults, s.unknownField(path))
	}

	defaulting.PruneNonNullableNullsWithoutDefaults(object.Object, s.structure)
	defaulting.Default(object.Object, s.structure)
	errs := validation.ValidateCustomResource(nil, object.Object, s.openAPI)
	errs = append(errs, listtype.ValidateListSetsAndMaps(nil, s.structure, object.Object)...)
	// The rules assume the schema, and would only add noise to its errors.
	if len(errs) == 0 && len(faults) == 0 {
		errs, _ = s.rules.Validate(context.Background(), nil, s.structure, object.Object, nil, celconfig.RuntimeCELCostBudget)
	}
	if meta == nil {
		errs = append(errs, field.Required(field.NewPath("metadata", "name"), ""))
	} else {
		// Kustomize and Helm put a namespace on everything, and the server drops it from a cluster-scoped kind.
		meta.Namespace = ""
		object.SetNamespace("")
		errs = append(errs, metavalidation.ValidateObjectMeta(meta, false, metavalidation.NameIsDNSSubdomain, field.NewPath("metadata"))...)
	}
	var invalid []string
	for _, e := range errs {
		invalid = append(invalid, e.Error())
	}
	slices.Sort(invalid)
	return append(faults, invalid...)
}
