package karpenter

import (
	"path"
	"slices"

	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// FindDaemonSet picks one of EKS's agents by its usual name or, if it was renamed, by its image.
// One that runs on new nodes beats one that does not. It leaves the service account's role to the caller.
func FindDaemonSet(all []PodOwner, name, imageName string) snapshot.Read[snapshot.Workload] {
	hasImage := func(c container) bool { return path.Base(parseImage(c.Image).repository) == imageName }
	best, bestRank := snapshot.Absent[snapshot.Workload](), 0
	for _, owner := range all {
		rank := 0
		switch {
		case owner.Metadata.Name == name:
			rank = 2
		case slices.ContainsFunc(owner.Spec.Template.Spec.Containers, hasImage):
			rank = 1
		default:
			continue
		}
		disabled := owner.keptOffNewNodes()
		if !disabled {
			rank += 2
		}
		if rank > bestRank {
			bestRank, best = rank, snapshot.Found(snapshot.Workload{
				Namespace: owner.Metadata.Namespace, Name: owner.Metadata.Name, ServiceAccount: owner.ServiceAccount(), Disabled: disabled,
			})
		}
	}
	return best
}

// keptOffNewNodes recognises how other CNIs have aws-node switched off: by selecting a label that
// no node has. During a move to Cilium the old nodes do have it.
func (o PodOwner) keptOffNewNodes() bool {
	for key := range o.Spec.Template.Spec.NodeSelector {
		if key == "io.cilium/aws-node-enabled" || isCustomLabel(key) && o.Status.DesiredNumberScheduled == 0 {
			return true
		}
	}
	return false
}
