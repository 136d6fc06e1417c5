package kube

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/sts"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// Connector returns a client that is confirmed to be the cluster's. The signer makes EKS tokens.
type Connector func(ctx context.Context, cluster snapshot.Cluster, signer *sts.Client) (*Client, error)

// Only never tries another API server than the client's.
func Only(client *Client) Connector {
	return func(ctx context.Context, cluster snapshot.Cluster, _ *sts.Client) (*Client, error) {
		return confirmed(ctx, cluster, func() (*Client, error) { return client, nil })
	}
}

// Search uses the context that was asked for, or else one that has the cluster's endpoint or CA.
// With neither it tries the current one, which may be a proxy, and last an EKS token.
func Search(flags Flags) Connector {
	kubeconfig := sync.OnceValues(flags.Load)

	return func(ctx context.Context, cluster snapshot.Cluster, signer *sts.Client) (*Client, error) {
		raw, err := kubeconfig()
		if err != nil {
			return nil, err
		}
		chosen := flags
		chosen.Context = cmp.Or(flags.Context, matchingContext(raw, cluster))
		client, contextErr := confirmed(ctx, cluster, chosen.Open)
		if contextErr == nil || chosen.Context != "" {
			return client, contextErr
		}
		client, tokenErr := confirmed(ctx, cluster, func() (*Client, error) { return withToken(cluster, signer, flags.RequestTimeout) })
		switch {
		case tokenErr == nil:
			return client, nil
		case clientcmd.IsEmptyConfig(contextErr):
			return nil, fmt.Errorf("there is no kubeconfig, and with an EKS token: %w", tokenErr)
		}
		return nil, fmt.Errorf("%w; and with an EKS token: %w", contextErr, tokenErr)
	}
}

func confirmed(ctx context.Context, cluster snapshot.Cluster, open func() (*Client, error)) (*Client, error) {
	client, err := open()
	if err != nil {
		return nil, err
	}
	if err := client.Confirm(ctx, cluster); err != nil {
		return nil, err
	}
	return client, nil
}

func matchingContext(config *clientcmdapi.Config, cluster snapshot.Cluster) string {
	for _, name := range append([]string{config.CurrentContext}, slices.Sorted(maps.Keys(config.Contexts))...) {
		if config.Contexts[name] == nil {
			continue
		}
		server := config.Clusters[config.Contexts[name].Cluster]
		if server == nil {
			continue
		}
		ca := base64.StdEncoding.EncodeToString(server.CertificateAuthorityData)
		if strings.EqualFold(strings.TrimSuffix(server.Server, "/"), cluster.Endpoint) || ca != "" && ca == cluster.CertificateAuthority {
			return name
		}
	}
	return ""
}
