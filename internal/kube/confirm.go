package kube

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"k8s.io/client-go/rest"

	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// ErrOtherCluster means that an API server answered, and is not the declared cluster's.
var ErrOtherCluster = errors.New("not the declared cluster")

// Confirm proves that the API server is the cluster's: by the certificate that it serves, or,
// behind a proxy that has its own, by its issuer. A kubeconfig's word for it is not taken.
func (c *Client) Confirm(ctx context.Context, cluster snapshot.Cluster) error {
	served, err := c.handshake(ctx)
	if err != nil {
		return err
	}
	if signedBy(served, cluster.CertificateAuthority) {
		return nil
	}
	issuer, err := c.issuer(ctx)
	switch {
	case err != nil:
		return fmt.Errorf("%s is %w: its certificate is from another CA, and its issuer could not be read (%s)", c.Config.Host, ErrOtherCluster, err.Error())
	case issuer == "" || issuer != cluster.Issuer:
		return fmt.Errorf("%s is %w: its certificate is from another CA, and its issuer is %q, not %q", c.Config.Host, ErrOtherCluster, issuer, cluster.Issuer)
	}
	return nil
}

func (c *Client) handshake(ctx context.Context) (*tls.ConnectionState, error) {
	base, _, err := rest.DefaultServerUrlFor(c.Config)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, base.JoinPath("version").String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusUnauthorized || response.StatusCode >= http.StatusInternalServerError {
		return nil, fmt.Errorf("%s answered %s", c.Config.Host, response.Status)
	}
	return response.TLS, nil
}

func signedBy(served *tls.ConnectionState, base64CA string) bool {
	bundle, err := base64.StdEncoding.DecodeString(base64CA)
	if err != nil || served == nil || len(served.PeerCertificates) == 0 {
		return false
	}
	options := x509.VerifyOptions{Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool()}
	options.Roots.AppendCertsFromPEM(bundle)
	for _, intermediate := range served.PeerCertificates[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	_, err = served.PeerCertificates[0].Verify(options)
	return err == nil
}

func (c *Client) issuer(ctx context.Context) (string, error) {
	body, err := c.Discovery.RESTClient().Get().AbsPath("/.well-known/openid-configuration").DoRaw(ctx)
	if err != nil {
		return "", err
	}
	var document struct {
		Issuer string `json:"issuer"`
	}
	err = json.Unmarshal(body, &document)
	return document.Issuer, err
}
