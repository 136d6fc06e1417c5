package karpenter

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// Objects are Karpenter's objects, from the API server or from files.
type Objects struct {
	Classes []snapshot.NodeClass
	Pools   []snapshot.NodePool
	Claims  []snapshot.NodeClaim
}

// Add decodes an object if it is of one of Karpenter's kinds.
func (o *Objects) Add(u *unstructured.Unstructured) (known bool, err error) {
	gvk := u.GroupVersionKind()
	resource, known := ResourceOf(gvk.Kind)
	if !known || resource.Group != gvk.Group {
		return false, nil
	}
	if u.GetName() == "" {
		return true, fmt.Errorf("%s: metadata.name is missing", gvk.Kind)
	}
	if !slices.Contains(resource.Versions, gvk.Version) {
		return true, fmt.Errorf("%s: version %s cannot be read, only %s", refOf(u), gvk.Version, strings.Join(resource.Versions, " and "))
	}
	switch gvk.Kind {
	case snapshot.KindEC2NodeClass:
		err = o.addEC2NodeClass(u)
	case snapshot.KindAWSNodeTemplate:
		err = o.addNodeTemplate(u)
	case snapshot.KindNodePool:
		err = o.addNodePool(u)
	case snapshot.KindProvisioner:
		err = o.addProvisioner(u)
	default:
		err = o.addClaim(u)
	}
	return true, err
}

// Overlay is the cluster as it would be with these objects applied. Of two with one name the
// later counts. A list that could not be read stays unknown, since files need not hold all of it.
func (o Objects) Overlay(k snapshot.Kubernetes) snapshot.Kubernetes {
	// A Provisioner's inline provider goes with it.
	if len(o.Pools) > 0 {
		k.Classes.Value = slices.DeleteFunc(slices.Clone(k.Classes.Value), func(c snapshot.NodeClass) bool {
			return slices.ContainsFunc(o.Pools, func(p snapshot.NodePool) bool { return p.Ref == c.Ref && p.Class != c.Ref })
		})
	}
	k.Classes = overlay(k.Classes, o.Classes, func(c snapshot.NodeClass) snapshot.Ref { return c.Ref }, proposeClass)
	k.Pools = overlay(k.Pools, o.Pools, func(p snapshot.NodePool) snapshot.Ref { return p.Ref },
		func(file, _ snapshot.NodePool) snapshot.NodePool {
			file.Proposed, file.Conditions = true, nil
			return file
		})
	k.Claims = overlay(k.Claims, o.Claims, func(c snapshot.NodeClaim) snapshot.Ref { return c.Ref },
		func(file, live snapshot.NodeClaim) snapshot.NodeClaim {
			if live.Name != "" {
				return live // A claim's spec cannot be changed.
			}
			return snapshot.NodeClaim{Ref: file.Ref, Pool: file.Pool, Class: file.Class}
		})
	return k
}

// proposeClass keeps what applying the file would keep: the identity, and what running nodes have.
func proposeClass(file, live snapshot.NodeClass) snapshot.NodeClass {
	file.Proposed, file.Deleting, file.UID, file.Status = true, false, live.UID, live.Status
	file.Status.Conditions, file.Hash, file.RepairedAt = nil, "", live.RepairedAt
	if file.Role != live.Role || file.InstanceProfile != live.InstanceProfile {
		file.Status.InstanceProfile = ""
	}
	if !reflect.DeepEqual(file.AMITerms, live.AMITerms) {
		file.Status.AMIs = nil
	}
	return file
}

func overlay[T any](live snapshot.Read[[]T], files []T, ref func(T) snapshot.Ref, propose func(file, live T) T) snapshot.Read[[]T] {
	if len(files) == 0 || live.Unknown() {
		return live
	}
	merged, at := slices.Clone(live.Value), map[snapshot.Ref]int{}
	for i, object := range merged {
		at[ref(object)] = i
	}
	for _, file := range files {
		i, exists := at[ref(file)]
		if !exists {
			i, at[ref(file)] = len(merged), len(merged)
			merged = append(merged, *new(T))
		}
		merged[i] = propose(file, merged[i])
	}
	return snapshot.Found(merged)
}
