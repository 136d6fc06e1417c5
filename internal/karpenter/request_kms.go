package karpenter

import (
	"slices"

	"github.com/nodejoin/nodejoin/internal/iampolicy"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

const (
	viaService     = "kms:ViaService"
	forAWSResource = "kms:GrantIsForAWSResource"
)

func keyUse(s scene) []target {
	keys := append(resourceTags(nil), iampolicy.Is(viaService, s.ec2Service()), iampolicy.Is("kms:CallerAccount", s.Account))
	return []target{{resource: s.selected.ID, keys: keys, grant: func() Grant { return s.grantKey("UseVolumeKey") }}}
}

func keyGrant(s scene) []target {
	t := keyUse(s)[0]
	t.keys = append(t.keys, iampolicy.Is(forAWSResource, "true"))
	t.grant = func() Grant {
		grant := s.grantKey("ShareVolumeKeyWithEBS")
		grant.Condition["Bool"] = map[string]iampolicy.List{forAWSResource: {"true"}}
		return grant
	}
	return []target{t}
}

func (s Site) ec2Service() string { return "ec2." + s.Region + ".amazonaws.com" }

func (s scene) grantKey(sid string) Grant {
	services := iampolicy.List{s.ec2Service()}
	if s.Partition == "aws-cn" {
		services = append(services, s.ec2Service()+".cn")
	}
	grant := grantOf(sid, iampolicy.Condition{"StringEquals": {viaService: services}}, iampolicy.Escape(s.selected.ID))
	grant.Custom = true
	return grant
}

// UsesDefaultKey reports whether a class has a volume under the region's default EBS key. The volumes
// that Karpenter gives a class without any are encrypted. One from a snapshot may keep that snapshot's key.
func UsesDefaultKey(class snapshot.NodeClass, encryptionByDefault bool) bool {
	if class.LaunchTemplate != "" {
		return false
	}
	if len(class.Volumes) == 0 {
		return encryptionByDefault || class.AMIFamily != "Custom"
	}
	return slices.ContainsFunc(class.Volumes, func(v snapshot.Volume) bool {
		return v.KMSKey == "" && v.SnapshotID == "" && (v.Encrypted || encryptionByDefault)
	})
}
