package reconcile

import (
	"testing"

	"github.com/nodejoin/nodejoin/internal/snapshot"
	"github.com/nodejoin/nodejoin/internal/snapshot/snapshottest"
)

const (
	keyARN              = "arn:aws:kms:us-west-2:111122223333:key/k1"
	delegatingKeyPolicy = `{"Effect":"Allow","Principal":{"AWS":"arn:aws:iam::111122223333:root"},"Action":"kms:*","Resource":"*"}`
	closedKeyPolicy     = `{"Effect":"Allow","Principal":{"AWS":"arn:aws:iam::111122223333:role/admin"},"Action":"kms:*","Resource":"*"}`
)

// usesKey has the class name a key by its alias.
func (w *world) usesKey(statements ...string) {
	key := snapshot.Found(snapshot.Key{ARN: keyARN, State: "Enabled", Policy: snapshot.Found(documentOf(statements...))})
	w.KMS.Keys["alias/nodes"], w.KMS.Keys[keyARN] = key, key
	w.class().Volumes = []snapshot.Volume{{Encrypted: true, KMSKey: "alias/nodes"}}
}

func TestVolumeKeys(t *testing.T) {
	with := func(statement string, then ...func(*world)) func(*world) {
		return func(w *world) {
			w.usesKey(statement)
			for _, step := range then {
				step(w)
			}
		}
	}
	reads := func(key snapshot.Read[snapshot.Key]) func(*world) {
		return func(w *world) { w.KMS.Keys["alias/nodes"] = key }
	}
	asDefault := func(volumes ...snapshot.Volume) func(*world) {
		return func(w *world) {
			w.class().Volumes, w.KMS.DefaultEBSKey, w.KMS.EncryptionByDefault = volumes, snapshot.Found(keyARN), snapshot.Found(false)
		}
	}
	declared := func(w *world) { w.policy.Spec.Controller.KMSKeys = []string{keyARN} }
	unusable := []string{"error KMSKeyUnusable"}
	runControllerScenarios(t, map[string]scenario{
		"an undeclared key is not granted":           {given: with(delegatingKeyPolicy), findings: unusable, says: []string{"kmsKeys:\n  - " + keyARN}},
		"a declared one is, for EBS alone":           {given: with(delegatingKeyPolicy, declared), findings: unusable, changes: oneGrant, says: []string{"kms:ViaService StringEquals ec2.us-west-2.amazonaws.com", "kms:GrantIsForAWSResource"}},
		"a role that may use it":                     {given: with(delegatingKeyPolicy, func(w *world) { w.controllerMay(allowEverything) })},
		"no grant gets past the key's policy":        {given: with(closedKeyPolicy, declared), findings: unusable, says: []string{`"AWS": "` + snapshottest.ControllerRole}},
		"a key policy that names the role is enough": {given: with(`{"Effect":"Allow","Principal":{"AWS":"` + snapshottest.ControllerRole + `"},"Action":"kms:*","Resource":"*"}`)},
		"so is one that admits the account through EC2": {
			given: with(`{"Effect":"Allow","Principal":{"AWS":"*"},"Action":"kms:*","Resource":"*",` +
				`"Condition":{"StringEquals":{"kms:ViaService":"ec2.us-west-2.amazonaws.com","kms:CallerAccount":"111122223333"}}}`),
		},
		"AWS's own key":  {given: with("", reads(snapshot.Found(snapshot.Key{ARN: keyARN, State: "Enabled", AWSManaged: true})))},
		"a disabled key": {given: with("", reads(snapshot.Found(snapshot.Key{ARN: keyARN, State: "Disabled"}))), findings: unusable, says: []string{"is Disabled"}},
		"also with no controller to judge": {
			given: with("", reads(snapshot.Found(snapshot.Key{ARN: keyARN, State: "Disabled"})), func(w *world) {
				w.policy.Spec.Controller, w.Kubernetes.Karpenter = nil, snapshot.Absent[snapshot.Install]()
			}),
			findings: unusable,
		},
		"a missing key": {given: with("", reads(snapshot.Absent[snapshot.Key]())), findings: unusable, says: []string{"alias/nodes does not exist"}},
		"an unread key": {given: with("", reads(snapshot.Failed[snapshot.Key]("denied"))), findings: []string{"unknown ReadFailed"}},
		"another account's key is judged on the role's side": {
			given: func(w *world) {
				w.policy.Spec.Controller.KMSKeys = []string{"arn:aws:kms:us-west-2:444455556666:key/k2"}
			},
			findings: []string{"error KMSKeyUnusable", "info ControllerPermissionUncertain"}, changes: oneGrant,
		},
		"another region's key": {
			given: func(w *world) {
				w.policy.Spec.Controller.KMSKeys = []string{"arn:aws:kms:eu-west-1:111122223333:key/k2"}
			},
			findings: unusable, says: []string{"not in the cluster's region"},
		},
		"Karpenter's own volumes are under the region's default key": {given: with(closedKeyPolicy, asDefault()), findings: unusable, says: []string{"default EBS key"}},
		"an unencrypted volume is not":                               {given: with(closedKeyPolicy, asDefault(snapshot.Volume{}))},
		"unless the region encrypts everything": {
			given:    with(closedKeyPolicy, asDefault(snapshot.Volume{}), func(w *world) { w.KMS.EncryptionByDefault.Value = true }),
			findings: unusable,
		},
	})
}
