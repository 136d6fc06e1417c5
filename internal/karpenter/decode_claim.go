package karpenter

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodejoin/nodejoin/internal/snapshot"
)

type claimObject struct {
	Metadata struct {
		Labels struct {
			NodePool    string `json:"karpenter.sh/nodepool"`
			Provisioner string `json:"karpenter.sh/provisioner-name"`
		} `json:"labels"`
	} `json:"metadata"`
	Spec struct {
		NodeClassRef       classRef `json:"nodeClassRef"`
		MachineTemplateRef classRef `json:"machineTemplateRef"`
	} `json:"spec"`
	Status struct {
		ProviderID string      `json:"providerID"`
		Conditions []condition `json:"conditions"`
	} `json:"status"`
}

// DecodeClaim keeps, of a NodeClaim or a Machine, only what findings need.
func DecodeClaim(u *unstructured.Unstructured) (snapshot.NodeClaim, error) {
	// Claims come by the thousand, and the converter visits only the fields above.
	var object claimObject
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &object); err != nil {
		return snapshot.NodeClaim{}, fmt.Errorf("%s: %w", refOf(u), err)
	}
	claim := snapshot.NodeClaim{
		Ref: refOf(u), Pool: object.Metadata.Labels.NodePool, Class: object.Spec.NodeClassRef.resolve(),
		CreatedAt: u.GetCreationTimestamp().UTC(), Deleting: u.GetDeletionTimestamp() != nil,
	}
	if claim.Kind == snapshot.KindMachine {
		claim.Pool = object.Metadata.Labels.Provisioner
		claim.Class = snapshot.Ref{Kind: snapshot.KindAWSNodeTemplate, Name: object.Spec.MachineTemplateRef.Name}
		if claim.Class.Name == "" {
			claim.Class = snapshot.Ref{Kind: snapshot.KindProvisioner, Name: claim.Pool}
		}
	}
	for _, c := range object.Status.Conditions {
		c.Type = strings.TrimPrefix(c.Type, snapshot.KindMachine)
		if c.Type == snapshot.ConditionLaunched || c.Type == snapshot.ConditionRegistered {
			claim.Conditions = append(claim.Conditions, c.keep())
		}
	}
	if id := object.Status.ProviderID; !claim.Registered() {
		claim.Instance = id[strings.LastIndex(id, "/")+1:]
	}
	return claim, nil
}

func (o *Objects) addClaim(u *unstructured.Unstructured) error {
	claim, err := DecodeClaim(u)
	if err == nil {
		o.Claims = append(o.Claims, claim)
	}
	return err
}

// TellingClaims keeps the claims that have not registered and, as proof of when a class last
// worked, the newest of each class that has.
func TellingClaims(claims []snapshot.NodeClaim) []snapshot.NodeClaim {
	newest := map[snapshot.Ref]int{}
	for i := range claims {
		if !claims[i].Registered() {
			continue
		}
		if best, ok := newest[claims[i].Class]; !ok || newerClaim(&claims[i], &claims[best]) {
			newest[claims[i].Class] = i
		}
	}
	var telling []snapshot.NodeClaim
	for i, claim := range claims {
		if claim.Registered() && newest[claim.Class] == i || !claim.Registered() && !claim.Deleting {
			telling = append(telling, claim)
		}
	}
	return telling
}

func newerClaim(a, b *snapshot.NodeClaim) bool {
	return a.CreatedAt.After(b.CreatedAt) || a.CreatedAt.Equal(b.CreatedAt) && a.Name > b.Name
}
