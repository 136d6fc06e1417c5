package sandbox

import (
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
)

func kubeconfig(name string, config *rest.Config) []byte {
	content, _ := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: config.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
	return content
}

// WriteFile puts content into a new temporary folder, and returns the file's path.
func WriteFile(t T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Kubeconfig returns the path of a kubeconfig for an administrator, whose one context has that name.
func (k *Kube) Kubeconfig(context string) string {
	k.t.Helper()
	return WriteFile(k.t, "kubeconfig", string(kubeconfig(context, k.server.config(k.server.userToken))))
}

// KubeconfigFor returns the path of a kubeconfig with the rights of a ServiceAccount, which must exist.
func (k *Kube) KubeconfigFor(namespace, serviceAccount string) string {
	k.t.Helper()
	granted := Must(k.Clientset.CoreV1().ServiceAccounts(namespace).
		CreateToken(k.t.Context(), serviceAccount, &authenticationv1.TokenRequest{}, metav1.CreateOptions{}))(k.t)
	return WriteFile(k.t, "kubeconfig", string(kubeconfig(serviceAccount, k.server.config(granted.Status.Token))))
}

// InterceptKube puts a handler in front of the API server, under the same certificate, and points both the
// cluster's kubeconfig and its EKS endpoint at it. The handler calls next to let a request through.
func (c *Cluster) InterceptKube(handler func(w http.ResponseWriter, r *http.Request, next http.Handler)) {
	c.t.Helper()
	server, quiet := c.Kube.server, log.New(io.Discard, "", 0)
	next := httputil.NewSingleHostReverseProxy(Must(url.Parse(server.url))(c.t))
	next.Transport, next.FlushInterval, next.ErrorLog = Must(rest.TransportFor(server.config("")))(c.t), -1, quiet
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler(w, r, next) }))
	front.TLS = &tls.Config{Certificates: []tls.Certificate{Must(tls.X509KeyPair(server.certificate, server.key))(c.t)}}
	front.Config.ErrorLog = quiet
	front.StartTLS()
	c.t.Cleanup(func() {
		front.CloseClientConnections()
		front.Close()
	})
	config := server.config(server.userToken)
	config.Host = front.URL
	c.Kubeconfig = WriteFile(c.t, "kubeconfig", string(kubeconfig(c.Name, config)))
	c.EditCluster(func(cluster *ekstypes.Cluster) { cluster.Endpoint = &front.URL })
}

// CutOffKube makes the API server unreachable for the program under test, by every way to it.
func (c *Cluster) CutOffKube() {
	c.t.Helper()
	c.InterceptKube(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		// Not a closed connection, which client-go would retry for ten seconds.
		if connection, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(connection, "unreachable\r\n")
			_ = connection.Close()
		}
	})
}
