package kube

import (
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Flags are the command line's connection flags.
type Flags struct {
	Kubeconfig     string
	Context        string
	RequestTimeout time.Duration
}

// rules are kubectl's, but for those that move old files.
func (f Flags) rules() *clientcmd.ClientConfigLoadingRules {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = f.Kubeconfig, nil
	return rules
}

// Load merges the kubeconfig files.
func (f Flags) Load() (*clientcmdapi.Config, error) { return f.rules().Load() }

// ClientConfig is that of the context asked for, or else of the current one, or of the pod's own cluster.
func (f Flags) ClientConfig() clientcmd.ClientConfig {
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(f.rules(), &clientcmd.ConfigOverrides{CurrentContext: f.Context})
}

// Open gives a client that is not confirmed to be any cluster's.
func (f Flags) Open() (*Client, error) {
	config, err := f.ClientConfig().ClientConfig()
	if err != nil {
		return nil, err
	}
	config.Timeout = f.RequestTimeout
	return New(config)
}
