package sandbox

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
)

// Kube is a real API server that one test has to itself, with no controllers and no nodes.
// What its clients do is not audited.
type Kube struct {
	Client    client.WithWatch
	Clientset *kubernetes.Clientset
	Config    *rest.Config
	URL       string
	CA        []byte // PEM
	Issuer    string

	t           T
	server      *apiServer
	auditOffset atomic.Int64
	mu          sync.Mutex
	clusters    []*Cluster // those whose EKS tokens it accepts
}

// idle holds the API servers between tests, as each takes seconds to start.
var idle struct {
	sync.Mutex
	servers []*apiServer
}

// NewKube returns an empty API server with the CRDs of a generation. It is no EKS cluster's: most tests want New.
func NewKube(t T, generation Generation) *Kube {
	t.Helper()
	server := Must(borrowAPIServer(generation))(t)
	t.Cleanup(func() {
		server.tenant.Store(nil)
		idle.Lock()
		defer idle.Unlock()
		idle.servers = append(idle.servers, server)
	})
	k := &Kube{
		t: t, server: server, Clientset: server.clientset, Config: server.config(server.sandboxToken),
		URL: server.url, CA: server.ca, Issuer: server.issuer,
	}
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, v1alpha1.AddToScheme)
	check(t, kinds.AddToScheme(scheme))
	k.Config.WarningHandler = rest.NoWarnings{}
	k.Client = Must(client.NewWithWatch(k.Config, client.Options{Scheme: scheme, Log: logr.Discard()}))(t)

	keptCRDs, kept := Must(server.wipe(generation))(t), 0
	if keptCRDs {
		kept = len(karpenterKinds[generation])
	}
	Eventually(t, "the last test's CRDs are gone", func() error {
		served, err := server.customResources()
		if err == nil && len(served) > kept {
			return fmt.Errorf("discovery lists %v", served)
		}
		return err
	})
	if !keptCRDs {
		server.generation = ""
		k.InstallGeneration(generation)
		_, revision, err := server.keysSince(0)
		check(t, err)
		server.generation, server.crdRevision = generation, revision
	}
	server.tenant.Store(k)
	k.ResetRequests()
	return k
}

func borrowAPIServer(generation Generation) (*apiServer, error) {
	idle.Lock()
	if len(idle.servers) == 0 {
		idle.Unlock()
		return startAPIServer()
	}
	defer idle.Unlock()
	i := max(0, slices.IndexFunc(idle.servers, func(s *apiServer) bool { return s.generation == generation }))
	server := idle.servers[i]
	idle.servers = slices.Delete(idle.servers, i, i+1)
	return server, nil
}
