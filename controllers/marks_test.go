package controllers

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestWhichChangesAreWorthAPass(t *testing.T) {
	const ready, synced = `{type: Ready, status: "True"}`, `{type: Synced, status: "True"}`
	for name, c := range map[string]struct {
		keep          func(metav1.Object, *trace)
		before, after string
		want          bool
	}{
		"aws-auth's rows":         {markData, `data: {mapRoles: a}`, `data: {mapRoles: b}`, true},
		"aws-auth's annotations":  {markData, `metadata: {annotations: {a: b}}`, `metadata: {}`, false},
		"a class's spec":          {markClassOrPool, `metadata: {generation: 1}`, `metadata: {generation: 2}`, true},
		"a class made again":      {markClassOrPool, `metadata: {uid: a}`, `metadata: {uid: b}`, true},
		"a class's readiness":     {markClassOrPool, `status: {conditions: [` + ready + `]}`, `status: {conditions: [{type: Ready, status: "False"}]}`, true},
		"the conditions' order":   {markClassOrPool, `status: {conditions: [` + ready + `,` + synced + `]}`, `status: {conditions: [` + synced + `,` + ready + `]}`, false},
		"a pool's resources":      {markClassOrPool, `status: {resources: {nodes: "1"}}`, `status: {resources: {nodes: "2"}}`, false},
		"a renamed Karpenter":     {markKarpenterDeployment, `metadata: {name: scaler}`, `metadata: {name: scaler, labels: {chart: karpenter-1.0}}`, true},
		"another team's rollout":  {markKarpenterDeployment, `metadata: {name: web, generation: 1}`, `metadata: {name: web, generation: 2}`, false},
		"one of Karpenter's CRDs": {markKarpenterCRD, `metadata: {}`, `metadata: {name: nodepools.karpenter.sh, resourceVersion: "1"}`, true},
		"another project's CRD":   {markKarpenterCRD, `metadata: {}`, `metadata: {name: nodepools.example.com, resourceVersion: "1"}`, false},
	} {
		mark := func(object string) string {
			u, kept := &unstructured.Unstructured{}, &trace{}
			if err := yaml.Unmarshal([]byte("kind: Thing\n"+object), u); err != nil {
				t.Fatal(err)
			}
			c.keep(u, kept)
			return kept.mark
		}
		if got := mark(c.before) != mark(c.after); got != c.want {
			t.Errorf("%s: want %t", name, c.want)
		}
	}
}
