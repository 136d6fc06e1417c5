package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/agext/levenshtein"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/yaml"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/config/crd"
)

var policyKind = v1alpha1.GroupVersion.WithKind(v1alpha1.Kind)

// schema is the shipped CRD, compiled as the API server compiles it.
type schema struct {
	structure *structural.Structural
	openAPI   validation.SchemaValidator
	rules     *cel.Validator
}

var policySchema = sync.OnceValues(func() (*schema, error) {
	var definition apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(crd.YAML, &definition); err != nil {
		return nil, err
	}
	var properties apiextensions.JSONSchemaProps
	err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(
		definition.Spec.Versions[0].Schema.OpenAPIV3Schema, &properties, nil)
	if err != nil {
		return nil, err
	}
	structure, err := structural.NewStructural(&properties)
	if err != nil {
		return nil, err
	}
	openAPI, _, err := validation.NewSchemaValidator(&properties)
	return &schema{structure, openAPI, cel.NewValidator(structure, true, celconfig.PerCallLimit)}, err
})

// unknownField names a field such as spec.nodeRoles[0].rol, and the one that was probably meant.
func (s *schema) unknownField(path string) string {
	parts := strings.Split(path, ".")
	parent := *s.structure
	for _, part := range parts[:len(parts)-1] {
		name, _, _ := strings.Cut(part, "[")
		if parent = parent.Properties[name]; parent.Items != nil {
			parent = *parent.Items
		}
	}
	typed := strings.ToLower(parts[len(parts)-1])
	message, nearest := path+": unknown field", 3
	for _, known := range slices.Sorted(maps.Keys(parent.Properties)) {
		if distance := levenshtein.Distance(typed, strings.ToLower(known), nil); distance < nearest {
			message, nearest = fmt.Sprintf("%s: unknown field; did you mean %s?", path, known), distance
		}
	}
	return message
}
