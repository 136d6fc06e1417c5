package controllers

import (
	"cmp"
	"context"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// follower keeps the traces of one feed's objects up to date.
type follower struct {
	store    cache.Store
	informer cache.Controller
	stop     context.CancelFunc
	// failing is set from a failed list or watch until a watch runs again.
	failing atomic.Bool
}

// follow calls changed when an object's mark changes, or a marked object comes or goes.
func follow(ctx context.Context, f feed, changed func(name string, exists bool)) *follower {
	fo := &follower{}
	compare := func(before, after any) {
		if old, now := asTrace(before), asTrace(after); old.mark != now.mark {
			changed(cmp.Or(now.Name, old.Name), after != nil)
		}
	}
	fo.store, fo.informer = cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: pagedOnly{&cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
				list, err := f.listTraces(ctx)
				if err != nil {
					fo.failing.Store(true)
				}
				return list, err
			},
			WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
				w, err := f.watch(ctx, o)
				fo.failing.Store(err != nil)
				return w, err
			},
		}},
		Transform: f.trace,
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(object any) { compare(nil, object) },
			UpdateFunc: compare,
			DeleteFunc: func(object any) { compare(object, nil) },
		},
	})
	ctx, fo.stop = context.WithCancel(ctx)
	go fo.informer.RunWithContext(ctx)
	return fo
}

// current reports whether the store can be believed.
func (fo *follower) current() bool { return fo.informer.HasSynced() && !fo.failing.Load() }

// settled reports whether the first list has ended, well or badly.
func (fo *follower) settled() bool { return fo.informer.HasSynced() || fo.failing.Load() }

// asTrace gives an empty trace for nil.
func asTrace(object any) *trace {
	if missed, ok := object.(cache.DeletedFinalStateUnknown); ok {
		object = missed.Obj
	}
	if t, ok := object.(*trace); ok {
		return t
	}
	return &trace{}
}

// pagedOnly turns streaming lists off: older API servers lack them, and one way to list is enough.
type pagedOnly struct{ *cache.ListWatch }

func (pagedOnly) IsWatchListSemanticsUnSupported() bool { return true }
