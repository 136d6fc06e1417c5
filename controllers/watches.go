package controllers

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// longestStart bounds how long a slow first list can keep the first pass waiting.
const longestStart = 30 * time.Second

var (
	configMaps  = schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}
	deployments = schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"}
	crds        = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
)

// watches notices when the Kubernetes side of the chain changes. It is a source of the controller,
// so only the leader watches.
type watches struct {
	dynamic  dynamic.Interface
	metadata metadata.Interface
	// policies names the policies to wake.
	policies func() []string

	// revision counts the changes. A pass that began at the current one has missed nothing.
	revision atomic.Int64
	// urgent is for aws-auth, whose loss locks running nodes out.
	urgent, calm debouncer

	mu sync.Mutex
	// followers is keyed by resource.group. Karpenter's are there while their CRDs are.
	followers map[string]*follower
}

func newWatches(config *rest.Config, policies func() []string) (*watches, error) {
	w := &watches{
		policies:  policies,
		urgent:    debouncer{quiet: 150 * time.Millisecond, patience: 500 * time.Millisecond},
		calm:      debouncer{quiet: time.Second, patience: 10 * time.Second},
		followers: map[string]*follower{},
	}
	var err error
	if w.dynamic, err = dynamic.NewForConfig(config); err != nil {
		return nil, err
	}
	w.metadata, err = metadata.NewForConfig(config)
	return w, err
}

func (w *watches) String() string { return "aws-auth and Karpenter" }

// Start implements source.Source.
func (w *watches) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	wake := func() {
		for _, name := range w.policies() {
			queue.Add(requestFor(name))
		}
	}
	w.urgent.fire, w.calm.fire = wake, wake

	awsAuth := w.dynamic.Resource(configMaps).Namespace("kube-system")
	w.add(ctx, configMaps.GroupResource().String(), feedOf(awsAuth, "metadata.name=aws-auth", markData), w.notify(&w.urgent))
	w.add(ctx, deployments.GroupResource().String(), feedOf(w.metadata.Resource(deployments), "", markKarpenterDeployment), w.notify(&w.calm))
	w.add(ctx, crds.GroupResource().String(), feedOf(w.metadata.Resource(crds), "", markKarpenterCRD), func(name string, exists bool) {
		if exists {
			resource, _ := resourceOfCRD(name)
			w.add(ctx, name, w.karpenterFeed(resource), w.notify(&w.calm))
		} else {
			w.remove(name)
		}
		w.changed(&w.calm)
	})
	go w.scanClaims(ctx)
	return nil
}

// WaitForSync implements source.SyncingSource. A watch that fails does not stop the operator:
// passes read live, and report what they cannot read.
func (w *watches) WaitForSync(ctx context.Context) error {
	_ = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, longestStart, true, func(context.Context) (bool, error) {
		// The CRDs come first, because their list adds followers.
		return w.follower(crds.GroupResource().String()).settled() &&
			!slices.ContainsFunc(w.all(), func(f *follower) bool { return !f.settled() }), nil
	})
	return nil
}

func (w *watches) changed(d *debouncer) {
	w.revision.Add(1)
	d.touch()
}

func (w *watches) notify(d *debouncer) func(string, bool) {
	return func(string, bool) { w.changed(d) }
}

func (w *watches) add(ctx context.Context, name string, f feed, changed func(string, bool)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.followers[name] == nil {
		w.followers[name] = follow(ctx, f, changed)
	}
}

func (w *watches) remove(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if f := w.followers[name]; f != nil {
		f.stop()
		delete(w.followers, name)
	}
}

func (w *watches) follower(name string) *follower {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.followers[name]
}

func (w *watches) all() []*follower {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Values(w.followers))
}
