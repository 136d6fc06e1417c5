package karpenter

import (
	"cmp"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// providerSpec is an AWSNodeTemplate's spec, or a Provisioner's inline provider.
type providerSpec struct {
	launchSpec
	LaunchTemplate        string            `json:"launchTemplate"`
	SubnetSelector        map[string]string `json:"subnetSelector"`
	SecurityGroupSelector map[string]string `json:"securityGroupSelector"`
	AMISelector           map[string]string `json:"amiSelector"`
}

func (s providerSpec) class(u *unstructured.Unstructured) snapshot.NodeClass {
	class := s.launchSpec.class(u)
	class.LaunchTemplate = s.LaunchTemplate
	class.SubnetTerms, class.SecurityGroupTerms = selectorTerms(s.SubnetSelector), selectorTerms(s.SecurityGroupSelector)
	if s.LaunchTemplate == "" {
		class.AMIFamily = cmp.Or(class.AMIFamily, FamilyAL2)
	}
	for _, term := range selectorTerms(s.AMISelector) {
		ami := snapshot.AMITerm{Term: snapshot.Term{ID: term.ID, Name: term.Tags["aws::name"]}, Owner: term.Tags["aws::owners"]}
		ami.Tags = without(term.Tags, "aws::name", "aws::owners")
		class.AMITerms = append(class.AMITerms, ami)
	}
	return class
}

func (o *Objects) addNodeTemplate(u *unstructured.Unstructured) error {
	var object struct {
		Spec   providerSpec `json:"spec"`
		Status classStatus  `json:"status"`
	}
	if err := decode(u, &object); err != nil {
		return err
	}
	class := object.Spec.class(u)
	class.Status = object.Status.keep(u)
	o.Classes = append(o.Classes, class)
	return nil
}

// selectorTerms turns an old selector map into terms: one for each id that it lists, or else one.
func selectorTerms(selector map[string]string) []snapshot.Term {
	if len(selector) == 0 {
		return nil
	}
	tags := without(selector, "aws-ids", "aws::ids")
	var terms []snapshot.Term
	for id := range strings.SplitSeq(cmp.Or(selector["aws-ids"], selector["aws::ids"]), ",") {
		if id = strings.TrimSpace(id); id != "" {
			terms = append(terms, snapshot.Term{ID: id, Tags: tags})
		}
	}
	if terms == nil && tags != nil {
		return []snapshot.Term{{Tags: tags}}
	}
	return terms
}

// without is nil when nothing is left.
func without(m map[string]string, keys ...string) map[string]string {
	rest := maps.Clone(m)
	for _, key := range keys {
		delete(rest, key)
	}
	if len(rest) == 0 {
		return nil
	}
	return rest
}
