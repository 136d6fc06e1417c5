package apply

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/nodejoin/nodejoin/internal/awsauth"
	"github.com/nodejoin/nodejoin/internal/plan"
)

const awsAuthName = "aws-auth"

func (r *run) mapNodeRole(w plan.MapNodeRole) step {
	return func(ctx context.Context) (bool, error) {
		if r.Kube == nil {
			return false, errors.New("the cluster's API server is not confirmed")
		}
		client, err := r.Kube.Writer()
		if err != nil {
			return false, err
		}
		configMaps := client.Resource(corev1.SchemeGroupVersion.WithResource("configmaps")).Namespace(metav1.NamespaceSystem)
		sent, err := ensureRow(ctx, configMaps, w)
		if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) {
			return false, again{err}
		}
		if apierrors.IsInternalError(err) || apierrors.IsServiceUnavailable(err) || apierrors.IsServerTimeout(err) ||
			apierrors.IsTimeout(err) || apierrors.IsTooManyRequests(err) {
			return sent, again{err}
		}
		return sent, err
	}
}

// ensureRow writes under the resourceVersion that it read, so it cannot undo another writer.
func ensureRow(ctx context.Context, configMaps dynamic.ResourceInterface, w plan.MapNodeRole) (bool, error) {
	live, err := configMaps.Get(ctx, awsAuthName, metav1.GetOptions{})
	absent := apierrors.IsNotFound(err)
	if absent {
		live = &unstructured.Unstructured{}
		live.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("ConfigMap"))
		live.SetName(awsAuthName)
	} else if err != nil {
		return false, err
	}
	data, _, err := unstructured.NestedStringMap(live.Object, "data")
	if err != nil {
		return false, err
	}
	mapRoles, changed, err := awsauth.EnsureNodeRow(data, w.RoleARN, w.Windows)
	if err != nil || !changed {
		return false, err
	}
	if err := unstructured.SetNestedField(live.Object, mapRoles, "data", "mapRoles"); err != nil {
		return false, err
	}
	if absent {
		_, err = configMaps.Create(ctx, live, metav1.CreateOptions{})
	} else {
		_, err = configMaps.Update(ctx, live, metav1.UpdateOptions{})
	}
	return true, err
}
