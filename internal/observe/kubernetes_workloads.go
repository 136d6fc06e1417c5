package observe

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodejoin/nodejoin/internal/karpenter"
	"github.com/nodejoin/nodejoin/internal/kube"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

func readInstall(ctx context.Context, client *kube.Client) snapshot.Read[snapshot.Install] {
	deployment, found, err := findKarpenter(ctx, client, karpenter.ChartSelector)
	if err == nil && (!found || deployment.ScaledToZero()) {
		// Only a renamed chart is worth reading every Deployment for.
		deployment, found, err = findKarpenter(ctx, client, "")
	}
	switch {
	case err != nil:
		return snapshot.Failed[snapshot.Install](err.Error())
	case !found:
		return snapshot.Absent[snapshot.Install]()
	}
	configMaps, err := readSettings(ctx, client, deployment)
	if err != nil {
		return snapshot.Failed[snapshot.Install](err.Error())
	}
	install := deployment.Install(configMaps)
	install.IRSARole = readIRSARole(ctx, client, install.Workload)
	return snapshot.Found(install)
}

func findKarpenter(ctx context.Context, client *kube.Client, selector string) (karpenter.Deployment, bool, error) {
	var candidates []karpenter.PodOwner
	err := eachObject(ctx, client, "/apis/apps/v1/deployments", selector, func(owner *karpenter.PodOwner) error {
		if owner.RunsKarpenter() {
			candidates = append(candidates, *owner)
		}
		return nil
	})
	deployment, found := karpenter.FindDeployment(candidates)
	return deployment, found, err
}

func readSettings(ctx context.Context, client *kube.Client, deployment karpenter.Deployment) (karpenter.ConfigMaps, error) {
	configMaps := karpenter.ConfigMaps{}
	for _, name := range deployment.ConfigMapNames() {
		live, err := getObject[configMap](ctx, client, configMapPath(deployment.Metadata.Namespace, name), nil)
		// The shipped RBAC lets no other ConfigMap be read, so what one holds is hidden, as in a Secret.
		hidden := apierrors.IsForbidden(err) && name != karpenter.GlobalSettings
		if configMaps[name] = kubeRead(live.Data, err); configMaps[name].Unknown() && !hidden {
			return nil, err
		}
	}
	return configMaps, nil
}

func readIRSARole(ctx context.Context, client *kube.Client, w snapshot.Workload) snapshot.Read[string] {
	account, err := getObject[metav1.PartialObjectMetadata](ctx, client, "/api/v1/namespaces/"+w.Namespace+"/serviceaccounts/"+w.ServiceAccount, nil)
	role := account.Annotations["eks.amazonaws.com/role-arn"]
	if err == nil && role == "" {
		return snapshot.Absent[string]()
	}
	return kubeRead(role, err)
}

func readDaemonSets(ctx context.Context, client *kube.Client) (vpcCNI, podIdentityAgent snapshot.Read[snapshot.Workload]) {
	var all []karpenter.PodOwner
	err := eachObject(ctx, client, "/apis/apps/v1/daemonsets", "", func(owner *karpenter.PodOwner) error {
		all = append(all, *owner)
		return nil
	})
	if err != nil {
		failed := snapshot.Failed[snapshot.Workload](err.Error())
		return failed, failed
	}
	if vpcCNI = karpenter.FindDaemonSet(all, "aws-node", "amazon-k8s-cni"); vpcCNI.Found() {
		vpcCNI.Value.IRSARole = readIRSARole(ctx, client, vpcCNI.Value)
	}
	return vpcCNI, karpenter.FindDaemonSet(all, "eks-pod-identity-agent", "eks-pod-identity-agent")
}
