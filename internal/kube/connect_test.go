package kube

import (
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// apiServer answers every request with the status and an issuer. It returns its CA as EKS would give it.
func apiServer(t *testing.T, status int, issuer string) (*Client, string) {
	t.Helper()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"issuer": %q}`, issuer)
	}))
	t.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	client, err := New(&rest.Config{Host: server.URL, TLSClientConfig: rest.TLSClientConfig{CAData: ca}})
	if err != nil {
		t.Fatal(err)
	}
	return client, base64.StdEncoding.EncodeToString(ca)
}

func TestConfirm(t *testing.T) {
	for name, c := range map[string]struct {
		status           int
		sameCA           bool
		served, declared string
		want             string
	}{
		"the cluster's CA":                      {200, true, "https://b", "https://a", "confirmed"},
		"a proxy before the cluster's issuer":   {200, false, "https://a", "https://a", "confirmed"},
		"another CA and another issuer":         {200, false, "https://b", "https://a", "other"},
		"another CA, and neither has an issuer": {200, false, "", "", "other"},
		"another CA, and the issuer is secret":  {403, false, "https://a", "https://a", "other"},
		"credentials that it does not accept":   {401, true, "", "", "unreachable"},
	} {
		client, ca := apiServer(t, c.status, c.served)
		cluster := snapshot.Cluster{Issuer: c.declared}
		if c.sameCA {
			cluster.CertificateAuthority = ca
		}
		got, err := "confirmed", client.Confirm(t.Context(), cluster)
		if errors.Is(err, ErrOtherCluster) {
			got = "other"
		} else if err != nil {
			got = "unreachable"
		}
		if got != c.want {
			t.Errorf("%s: %s (%v), want %s", name, got, err, c.want)
		}
	}
}

func TestTheClientForReadingCannotWrite(t *testing.T) {
	client, _ := apiServer(t, 200, "")
	err := client.Dynamic.Resource(schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}).Delete(t.Context(), "aws-auth", metav1.DeleteOptions{})
	if err == nil || !strings.Contains(err.Error(), "client for reading") {
		t.Errorf("got %v", err)
	}
}

func TestMatchingContext(t *testing.T) {
	config := &clientcmdapi.Config{
		CurrentContext: "b-admin",
		Clusters:       map[string]*clientcmdapi.Cluster{"a": {Server: "https://tunnel", CertificateAuthorityData: []byte("a")}, "b": {Server: "https://B.example/"}},
		Contexts:       map[string]*clientcmdapi.Context{"a": {Cluster: "a"}, "b": {Cluster: "b"}, "b-admin": {Cluster: "b"}, "dangling": {Cluster: "gone"}},
	}
	for want, cluster := range map[string]snapshot.Cluster{
		"a":       {Endpoint: "https://a.example", CertificateAuthority: base64.StdEncoding.EncodeToString([]byte("a"))},
		"b-admin": {Endpoint: "https://b.example"},
		"":        {Endpoint: "https://c.example"},
	} {
		if got := matchingContext(config, cluster); got != want {
			t.Errorf("%s: got %q, want %q", cluster.Endpoint, got, want)
		}
	}
}
