package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is the kind of a NodeJoinPolicy.
const Kind = "NodeJoinPolicy"

// GroupVersion is the API group and version of this package's types.
var GroupVersion = schema.GroupVersion{Group: "nodejoin.io", Version: "v1alpha1"}

// AddToScheme registers this package's types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &NodeJoinPolicy{}, &NodeJoinPolicyList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
