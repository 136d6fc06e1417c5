package reconcile

import (
	"encoding/json"
	"strings"

	"github.com/nodejoin/nodejoin/internal/shell"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// specPatch is a merge patch for the spec of a class or a pool, which a fix prints and nodejoin never sends.
type specPatch struct {
	// InstanceProfile is left alone when nil, and removed when it points to nil.
	InstanceProfile **string      `json:"instanceProfile,omitempty"`
	Role            string        `json:"role,omitempty"`
	Metadata        metadataPatch `json:"metadataOptions,omitzero"`
	Kubelet         kubeletPatch  `json:"kubeletConfiguration,omitzero"`
	Provider        *specPatch    `json:"provider,omitempty"`
}

type metadataPatch struct {
	HTTPEndpoint string `json:"httpEndpoint"`
}

type kubeletPatch struct {
	ContainerRuntime string `json:"containerRuntime"`
}

// classPatch sets fields of a class's spec, which an inline provider holds one level down.
func classPatch(c *class, spec specPatch) string {
	if c.Kind == snapshot.KindProvisioner {
		return patchCommand(c.Ref, specPatch{Provider: &spec})
	}
	return patchCommand(c.Ref, spec)
}

func patchCommand(object snapshot.Ref, spec specPatch) string {
	patch, _ := json.Marshal(map[string]specPatch{"spec": spec}) // Strings always encode.
	return shell.Command("kubectl", "patch", kubectlName(object), "--type=merge", "-p", string(patch))
}

func kubectlName(object snapshot.Ref) string {
	if object.Kind == snapshot.KindMachine {
		return "machine.karpenter.sh/" + object.Name // Cluster API has a Machine too.
	}
	return strings.ToLower(object.Kind) + "/" + object.Name
}
