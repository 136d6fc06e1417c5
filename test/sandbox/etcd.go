package sandbox

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"
)

// storedKey is a key of etcd, as its JSON gateway spells it.
type storedKey struct {
	Key         []byte `json:"key"`
	Value       []byte `json:"value,omitempty"`
	ModRevision int64  `json:"mod_revision,string,omitempty"`
}

type etcdAnswer struct {
	Header struct {
		Revision int64 `json:"revision,string"`
	}
	Kvs []storedKey
}

func (s *apiServer) etcd(method string, request any) (answer etcdAnswer, err error) {
	body, _ := json.Marshal(request)
	response, err := loopbackClient.Post(s.etcdURL+"/v3/kv/"+method, "application/json", bytes.NewReader(body))
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return answer, fmt.Errorf("etcd answers %s to %s", response.Status, method)
	}
	return answer, json.NewDecoder(response.Body).Decode(&answer)
}

// keysSince returns the objects that were created after a revision, and the present revision.
func (s *apiServer) keysSince(revision int64) ([]storedKey, int64, error) {
	answer, err := s.etcd("range", map[string]any{
		"key": []byte("/registry/"), "range_end": []byte("/registry0"), "keys_only": true, "min_create_revision": revision + 1,
	})
	return answer.Kvs, answer.Header.Revision, err
}

// wipe removes all that earlier tests created. It goes to etcd, so that no finalizer can stand in the way.
// Karpenter's CRDs stay if they are untouched and of the wanted generation.
func (s *apiServer) wipe(wanted Generation) (keptCRDs bool, err error) {
	keys, _, err := s.keysSince(s.emptyRevision)
	if err != nil {
		return false, err
	}
	untouchedCRD := func(key storedKey) bool {
		return bytes.HasPrefix(key.Key, []byte(crdKeyPrefix)) && key.ModRevision <= s.crdRevision
	}
	untouched := 0
	for _, key := range keys {
		if untouchedCRD(key) {
			untouched++
		}
	}
	keptCRDs = wanted == s.generation && untouched == len(karpenterKinds[wanted])
	var deletions []any
	for i, key := range keys {
		// The API server keeps its own list of API groups in step with the CRDs.
		if kept := (keptCRDs && untouchedCRD(key)) || strings.Contains(string(key.Key), "/apiregistration.k8s.io/"); !kept {
			deletions = append(deletions, map[string]storedKey{"request_delete_range": {Key: key.Key}})
		}
		if len(deletions) == 128 || i == len(keys)-1 {
			if _, err := s.etcd("txn", map[string]any{"success": deletions}); err != nil {
				return false, err
			}
			deletions = nil
		}
	}
	return keptCRDs, nil
}

const crdKeyPrefix = "/registry/apiextensions.k8s.io/customresourcedefinitions/"

var creationTimestamp = regexp.MustCompile(`"creationTimestamp":"[^"]+"`)

// Backdate makes a cluster-scoped custom resource older: Backdate("karpenter.sh/nodeclaims/default-x7k2p", time.Hour).
func (k *Kube) Backdate(groupResourceName string, age time.Duration) {
	k.t.Helper()
	key := []byte("/registry/" + groupResourceName)
	stored := Must(k.server.etcd("range", storedKey{Key: key}))(k.t).Kvs
	if len(stored) == 0 {
		k.t.Fatalf("sandbox: there is no %s", groupResourceName)
	}
	stamp := fmt.Appendf(nil, `"creationTimestamp":%q`, time.Now().Add(-age).UTC().Format(time.RFC3339))
	Must(k.server.etcd("put", storedKey{Key: key, Value: creationTimestamp.ReplaceAll(stored[0].Value, stamp)}))(k.t)
}
