package sandbox

import (
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
)

func (s *eksService) answerPodIdentity(call *Call, cluster *eksCluster) Reply {
	var matching []ekstypes.PodIdentityAssociationSummary
	for _, id := range slices.Sorted(maps.Keys(cluster.associations)) {
		a := cluster.associations[id]
		fits := func(param string, value *string) bool {
			return !call.Params.Has(param) || call.Params.Get(param) == aws.ToString(value)
		}
		if fits("namespace", a.Namespace) && fits("serviceAccount", a.ServiceAccount) {
			matching = append(matching, ekstypes.PodIdentityAssociationSummary{
				AssociationArn: a.AssociationArn, AssociationId: a.AssociationId,
				ClusterName: a.ClusterName, Namespace: a.Namespace, ServiceAccount: a.ServiceAccount,
			})
		}
	}
	association := cluster.associations[call.Params.Get("associationId")]
	switch {
	case call.Action == "ListPodIdentityAssociations":
		return eksPage(s.cloud, call, "associations", matching)
	case call.Action == "CreatePodIdentityAssociation":
		if len(matching) > 0 {
			return call.Error(http.StatusConflict, "ResourceInUseException", "Association already exists: "+*matching[0].AssociationId)
		}
		id := "a-" + strings.ToLower(rand.Text()[:17])
		association = &ekstypes.PodIdentityAssociation{
			AssociationId: &id, AssociationArn: new(call.eksARN("podidentityassociation/" + *cluster.Name + "/" + id)),
			ClusterName: cluster.Name, CreatedAt: new(time.Now()),
		}
		if err := json.Unmarshal(call.Body, association); err != nil {
			return call.Error(http.StatusBadRequest, "InvalidParameterException", err.Error())
		}
		cluster.associations[id] = association
	case association == nil:
		return eksNotFound(call, "Association not found: "+call.Params.Get("associationId"))
	case call.Action == "DeletePodIdentityAssociation":
		delete(cluster.associations, *association.AssociationId)
	}
	return eksReply("association", association)
}

func (s *eksService) answerAddon(call *Call, cluster *eksCluster) Reply {
	name := call.Params.Get("addonName")
	addon := cluster.addons[name]
	switch {
	case call.Action == "ListAddons":
		return eksPage(s.cloud, call, "addons", slices.Sorted(maps.Keys(cluster.addons)))
	case call.Action == "CreateAddon":
		if addon != nil {
			return call.Error(http.StatusConflict, "ResourceInUseException", "Addon already exists.")
		}
		addon = &ekstypes.Addon{
			AddonName: &name, AddonArn: new(call.eksARN("addon/" + *cluster.Name + "/" + name + "/" + strings.ToLower(rand.Text()))),
			ClusterName: cluster.Name, Status: ekstypes.AddonStatusActive,
		}
		if role := call.Params.Get("serviceAccountRoleArn"); role != "" {
			addon.ServiceAccountRoleArn = &role
		}
		cluster.addons[name] = addon
	case addon == nil:
		return eksNotFound(call, "No addon: "+name+" found in cluster: "+*cluster.Name)
	case call.Action == "DeleteAddon":
		delete(cluster.addons, name)
	}
	return eksReply("addon", addon)
}
