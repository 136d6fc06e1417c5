//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

// nodeConfig is what Karpenter tells an AL2023 instance in its user data.
type nodeConfig struct {
	Spec struct {
		Cluster struct {
			Name, APIServerEndpoint string
			CertificateAuthority    []byte
		}
		Kubelet struct {
			Flags  []string
			Config struct{ RegisterWithTaints []corev1.Taint }
		}
	}
}

func readNodeConfig(userData string) (config nodeConfig, err error) {
	archive, err := mail.ReadMessage(strings.NewReader(userData))
	if err != nil {
		return config, fmt.Errorf("reading user data: %w", err)
	}
	_, params, _ := mime.ParseMediaType(archive.Header.Get("Content-Type"))
	// The classes of these tests have no user data of their own, so Karpenter's part is the only one.
	part, err := multipart.NewReader(archive.Body, params["boundary"]).NextPart()
	if err != nil {
		return config, fmt.Errorf("reading user data: %w", err)
	}
	document, _ := io.ReadAll(part)
	return config, yaml.Unmarshal(document, &config)
}

func (c nodeConfig) labels() map[string]string {
	labels := map[string]string{}
	for _, flag := range c.Spec.Kubelet.Flags {
		if list, isLabels := strings.CutPrefix(flag, "--node-labels="); isLabels {
			for label := range strings.SplitSeq(strings.Trim(list, `"`), ",") {
				key, value, _ := strings.Cut(label, "=")
				labels[key] = value
			}
		}
	}
	return labels
}
