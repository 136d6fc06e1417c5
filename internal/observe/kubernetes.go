package observe

import (
	"context"

	"github.com/nodejoin/nodejoin/internal/kube"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

func readKubernetes(context.Context, *kube.Client) snapshot.Kubernetes { return snapshot.Kubernetes{} }
