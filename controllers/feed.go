package controllers

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodejoin/nodejoin/internal/snapshot"
)

const (
	pageSize    = 100
	pageTimeout = time.Minute
)

// trace is all that is cached of a watched object.
type trace struct {
	metav1.TypeMeta
	metav1.ObjectMeta
	// mark changes when a plan might. It is empty for an object that does not matter.
	mark string
	// claim is set for a claim that could be decoded. It is never changed.
	claim *snapshot.NodeClaim
}

func (t *trace) DeepCopyObject() runtime.Object {
	c := *t
	t.DeepCopyInto(&c.ObjectMeta)
	return &c
}

// feed is a resource to list and watch.
type feed struct {
	list  func(context.Context, metav1.ListOptions) (runtime.Object, error)
	watch func(context.Context, metav1.ListOptions) (watch.Interface, error)
	// keep fills in what is cached of an object, beyond its name.
	keep func(metav1.Object, *trace)
}

type resourceClient[List runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (List, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

func feedOf[List runtime.Object](client resourceClient[List], fieldSelector string, keep func(metav1.Object, *trace)) feed {
	return feed{
		list: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
			o.FieldSelector = fieldSelector
			return client.List(ctx, o)
		},
		watch: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
			o.FieldSelector = fieldSelector
			return client.Watch(ctx, o)
		},
		keep: keep,
	}
}

func (f feed) trace(object any) (any, error) {
	if done, ok := object.(*trace); ok {
		return done, nil
	}
	o, err := meta.Accessor(object)
	if err != nil {
		return nil, err
	}
	t := &trace{ObjectMeta: metav1.ObjectMeta{Namespace: o.GetNamespace(), Name: o.GetName(), UID: o.GetUID(), ResourceVersion: o.GetResourceVersion()}}
	f.keep(o, t)
	return t, nil
}

// listTraces lets go of each page before it reads the next. An informer's own list holds every
// object in full before it transforms the first.
func (f feed) listTraces(ctx context.Context) (runtime.Object, error) {
	all := &metav1.List{}
	for options := (metav1.ListOptions{Limit: pageSize}); ; {
		pageCtx, cancel := context.WithTimeout(ctx, pageTimeout)
		page, err := f.list(pageCtx, options)
		cancel()
		if err != nil {
			return nil, err
		}
		err = meta.EachListItem(page, func(item runtime.Object) error {
			t, err := f.trace(item)
			if err == nil {
				all.Items = append(all.Items, runtime.RawExtension{Object: t.(*trace)})
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		position, err := meta.ListAccessor(page)
		if err != nil {
			return nil, err
		}
		all.ResourceVersion, options.Continue = position.GetResourceVersion(), position.GetContinue()
		if options.Continue == "" {
			return all, nil
		}
	}
}
