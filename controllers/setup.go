// Package controllers is the operator: it decides when the engine runs, and shows the result as
// status, Events and metrics. It holds no AWS logic.
package controllers

import (
	"context"
	"os"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/internal/cloud"
	"github.com/nodejoin/nodejoin/internal/engine"
	"github.com/nodejoin/nodejoin/internal/kube"
	"github.com/nodejoin/nodejoin/internal/plan"
)

const (
	// workers keeps a policy that waits for AWS from holding up the others.
	workers = 4
	// confirmTimeout is short because a lost aws-auth row waits for the pass to end. A later pass finishes the repair.
	confirmTimeout = 15 * time.Second
)

// Setup adds the controller to a manager whose scheme knows v1alpha1 and Events.
// Whatever a policy asks for, only what the gate permits is written.
func Setup(ctx context.Context, mgr manager.Manager, aws cloud.Options, gate plan.Gate) error {
	r, err := newReconciler(ctx, mgr, aws, gate)
	if err != nil {
		return err
	}
	if err := ctrlmetrics.Registry.Register(r.metrics); err != nil {
		return err
	}
	peers := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) (all []reconcile.Request) {
		for _, name := range r.memories.names() {
			all = append(all, requestFor(name))
		}
		return all
	})
	specChanged, annotated := predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}
	return builder.ControllerManagedBy(mgr).
		For(&v1alpha1.NodeJoinPolicy{}, builder.OnlyMetadata, builder.WithPredicates(predicate.Or[client.Object](specChanged, annotated))).
		WatchesMetadata(&v1alpha1.NodeJoinPolicy{}, peers, builder.WithPredicates(specChanged)).
		WatchesRawSource(r.watches).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers,
			LogConstructor: func(request *reconcile.Request) logr.Logger {
				if request == nil {
					return mgr.GetLogger()
				}
				return mgr.GetLogger().WithValues("policy", request.Name)
			},
			// This paces only failures to read a policy or to patch its status. The default's 16 minutes would postpone checks.
			RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, 10*time.Second),
		}).
		Complete(r)
}

func newReconciler(ctx context.Context, mgr manager.Manager, aws cloud.Options, gate plan.Gate) (r *reconciler, err error) {
	r = &reconciler{metrics: newMetrics()}
	if r.instance, err = os.Hostname(); err != nil {
		return nil, err
	}
	if r.watches, err = newWatches(mgr.GetConfig(), r.memories.names); err != nil {
		return nil, err
	}

	// Policies are read live: from a stale cache, two could both take one role.
	config := rest.CopyConfig(mgr.GetConfig())
	config.Timeout = aws.RequestTimeout
	if r.client, err = client.New(config, client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper()}); err != nil {
		return nil, err
	}
	cluster, err := kube.New(config)
	if err != nil {
		return nil, err
	}
	cluster.Claims = r.watches.claims

	aws.OnCall = r.metrics.countCall
	session, err := cloud.Load(ctx, aws)
	if err != nil {
		return nil, err
	}
	r.region = session.Region()
	r.engine = engine.New(engine.Options{AWS: session, Connect: kube.Only(cluster), Gate: &gate, ConfirmTimeout: confirmTimeout})
	return r, nil
}

func requestFor(policy string) reconcile.Request {
	return reconcile.Request{NamespacedName: types.NamespacedName{Name: policy}}
}
