// Package v1alpha1 holds the NodeJoinPolicy resource.
//
// +kubebuilder:object:generate=true
// +groupName=nodejoin.io
package v1alpha1
