package controllers

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodejoin/nodejoin/internal/karpenter"
)

// karpenterFeed picks the version anew with each list, so it follows an upgrade of the CRD. While
// none is served, as before the CRD is established, the list fails and is tried again.
func (w *watches) karpenterFeed(resource karpenter.Resource) feed {
	var served string // The informer never lists and watches at once.
	f := feed{
		list: func(ctx context.Context, o metav1.ListOptions) (list runtime.Object, err error) {
			versions := resource.Versions
			if o.Continue != "" {
				versions = []string{served}
			}
			for _, served = range versions {
				if list, err = w.dynamic.Resource(resource.At(served)).List(ctx, o); !apierrors.IsNotFound(err) {
					break
				}
			}
			return list, err
		},
		watch: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
			return w.dynamic.Resource(resource.At(served)).Watch(ctx, o)
		},
		keep: markClassOrPool,
	}
	if karpenter.IsClaim(resource.Kind) {
		f.keep = keepClaim
	}
	return f
}

func resourceOfCRD(name string) (karpenter.Resource, bool) {
	for _, resource := range karpenter.Resources {
		if resource.String() == name {
			return resource, true
		}
	}
	return karpenter.Resource{}, false
}
