package kube

import (
	"encoding/base64"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sts"
	"golang.org/x/oauth2"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/aws-iam-authenticator/pkg/token"

	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// withToken connects as `aws eks get-token` would have kubectl do.
func withToken(cluster snapshot.Cluster, signer *sts.Client, timeout time.Duration) (*Client, error) {
	ca, err := base64.StdEncoding.DecodeString(cluster.CertificateAuthority)
	if err != nil {
		return nil, fmt.Errorf("decoding the cluster's CA: %w", err)
	}
	generator, err := token.NewGenerator(false, false)
	if err != nil {
		return nil, err
	}
	return New(&rest.Config{
		Host:            cluster.Endpoint,
		TLSClientConfig: rest.TLSClientConfig{CAData: ca},
		Timeout:         timeout,
		WrapTransport:   transport.TokenSourceWrapTransport(transport.NewCachedTokenSource(tokens{generator, cluster.Name, signer})),
	})
}

// tokens renews the token, which lasts 15 minutes: a prompt can wait longer.
type tokens struct {
	generator token.Generator
	cluster   string
	signer    *sts.Client
}

func (t tokens) Token() (*oauth2.Token, error) {
	signed, err := t.generator.GetWithSTS(t.cluster, t.signer)
	if err != nil {
		return nil, fmt.Errorf("signing an EKS token: %w", err)
	}
	return &oauth2.Token{AccessToken: signed.Token, Expiry: signed.Expiration}, nil
}
