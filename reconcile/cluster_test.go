package reconcile

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/snapshot"
	"github.com/nodejoin/nodejoin/internal/snapshot/snapshottest"
)

func TestASoundClusterHasNothingToReport(t *testing.T) {
	runScenarios(t, map[string]scenario{"in any concern": {given: func(*world) {}}})
}

func TestCluster(t *testing.T) {
	peer := func(age time.Duration) func(*world) {
		return func(w *world) {
			other := snapshottest.Policy()
			other.Name, other.Spec.Controller = "other", nil
			other.Spec.NodeRoles[0].Role = snapshottest.NodeRole
			other.CreationTimestamp = metav1.NewTime(w.policy.CreationTimestamp.Add(-age))
			w.peers = append(w.peers, other)
		}
	}
	runScenarios(t, map[string]scenario{
		"an unknown cluster is named with its region and account": {
			given:    func(w *world) { w.Cluster = snapshot.Absent[snapshot.Cluster]() },
			findings: []string{"error ClusterNotFound"}, says: []string{"demo in us-west-2 of account 111122223333"},
		},
		"a failed read gives its cause": {
			given:    func(w *world) { w.Cluster = snapshot.Failed[snapshot.Cluster]("no credentials") },
			findings: []string{"unknown ReadFailed"}, says: []string{"no credentials"},
		},
		"a cluster that is being deleted is left alone": {
			given:    func(w *world) { w.Cluster.Value.Status = "DELETING" },
			findings: []string{"error ClusterNotActive"},
		},
		"a cluster that is being updated is judged": {given: func(w *world) { w.Cluster.Value.Status = "UPDATING" }},
		"another cluster's API server is not believed": {
			given:    func(w *world) { w.Kubernetes = snapshot.Kubernetes{Reach: snapshot.ReachOtherCluster} },
			findings: []string{"unknown WrongCluster"},
		},
		"the younger of two policies names the older": {
			given: peer(time.Hour), findings: []string{"error RoleConflict"}, says: []string{"the policy other"},
		},
		"the older of two policies goes on": {given: peer(-time.Hour)},
	}, plan.Cluster)
}
