package reconcile

import (
	"testing"
	"time"

	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

func TestCustomFamily(t *testing.T) {
	custom := func(image string, data snapshot.UserData, then ...func(*world)) func(*world) {
		return func(w *world) {
			w.selectImage("Custom", image)
			w.class().UserData, w.class().Hash = data, "now"
			for _, edit := range then {
				edit(w)
			}
		}
	}
	claim := func(hash string, conditions func(*snapshot.NodeClaim)) func(*world) {
		return func(w *world) { w.addClaim("one", time.Hour, conditions).ClassHash = hash }
	}
	nodeadm := func(edit func(*snapshot.UserData)) snapshot.UserData {
		data := snapshot.UserData{
			Present: true, Format: snapshot.FormatNodeConfig, Bootstrap: snapshot.BootstrapNodeadm,
			ClusterName: "demo", EndpointHost: "0123.gr7.us-west-2.eks.amazonaws.com", UnregisteredTaint: true,
		}
		edit(&data)
		return data
	}
	complete, untainted := nodeadm(func(*snapshot.UserData) {}), nodeadm(func(d *snapshot.UserData) { d.UnregisteredTaint = false })
	refusedForTaint := func(c *snapshot.NodeClaim) { c.Conditions[1].Reason = "UnregisteredTaintNotFound" }
	none, noBootstrap := snapshot.UserData{}, []string{"error NoBootstrap"}
	runScenarios(t, map[string]scenario{
		"no user data":                        {given: custom(stockAL2023, none), findings: noBootstrap, says: []string{"is of the family AL2023"}},
		"user data that only prints":          {given: custom("golden", snapshot.UserData{Present: true, Inert: true}), findings: noBootstrap},
		"a NodeConfig with no cluster":        {given: custom("golden", snapshot.UserData{Present: true, Format: snapshot.FormatNodeConfig}), findings: noBootstrap},
		"user data that bootstraps":           {given: custom(stockAL2023, complete)},
		"a script of the user's own":          {given: custom("golden", snapshot.UserData{Present: true, Format: snapshot.FormatShell}), findings: []string{"info BootNotVisible"}},
		"an AMI that has joined by itself":    {given: custom("golden", none, claim("now", joinedClaim))},
		"a node from before the edit":         {given: custom("golden", none, claim("earlier", joinedClaim)), findings: noBootstrap},
		"a published AMI never joins unaided": {given: custom(stockAL2023, none, claim("now", joinedClaim)), findings: noBootstrap},
		"nodeadm's user data on AL2":          {given: custom(stockAL2, complete), findings: []string{"error AMIFamilyMismatch"}},
		"another cluster's name": {
			given:    custom("golden", nodeadm(func(d *snapshot.UserData) { d.ClusterName = "staging" })),
			findings: []string{"error UserDataForOtherCluster"}, says: []string{"staging, and this cluster's is demo"},
		},
		"another cluster's endpoint": {
			given:    custom("golden", nodeadm(func(d *snapshot.UserData) { d.EndpointHost = "99.gr7.us-west-2.eks.amazonaws.com" })),
			findings: []string{"error UserDataForOtherCluster"},
		},
		"no unregistered taint":             {given: custom("golden", untainted), findings: []string{"warning UnregisteredTaintMissing"}},
		"no unregistered taint, before 1.0": {given: custom("golden", untainted, func(w *world) { w.install().Version = "0.37.0" })},
		"no unregistered taint, and refused for it": {
			given: custom("golden", untainted, claim("now", refusedForTaint)), findings: []string{"error UnregisteredTaintMissing"},
		},
	}, plan.Boot)
}

func TestUserDataFormats(t *testing.T) {
	data := func(version, family string, format snapshot.UserDataFormat, bytes int) func(*world) {
		return func(w *world) {
			w.selectImage(family, "golden")
			w.install().Version, w.class().UserData = version, snapshot.UserData{Present: true, Format: format, Bytes: bytes}
		}
	}
	fatal := []string{"error UserDataUnusable"}
	runScenarios(t, map[string]scenario{
		"TOML for Bottlerocket":         {given: data("1.14.0", "Bottlerocket", snapshot.FormatTOML, 9)},
		"a script for Bottlerocket":     {given: data("1.14.0", "Bottlerocket", snapshot.FormatShell, 9), findings: fatal, says: []string{"a shell script", "TOML settings"}},
		"a script for AL2023":           {given: data("1.14.0", "AL2023", snapshot.FormatShell, 9)},
		"bare cloud-config for AL2023":  {given: data("1.14.0", "AL2023", snapshot.FormatCloudConfig, 9), findings: fatal},
		"broken MIME":                   {given: data("1.14.0", "AL2", snapshot.FormatBrokenMIME, 9), findings: fatal},
		"a NodeConfig for AL2":          {given: data("1.14.0", "AL2", snapshot.FormatNodeConfig, 9), findings: []string{"warning UserDataUnusable"}},
		"a bare script from 0.26":       {given: data("0.26.0", "AL2", snapshot.FormatShell, 9)},
		"a bare script before 0.26":     {given: data("0.25.0", "AL2", snapshot.FormatShell, 9), findings: fatal},
		"a format that is not known":    {given: data("1.14.0", "Bottlerocket", "", 9)},
		"more than EC2 takes":           {given: data("1.14.0", "AL2023", snapshot.FormatShell, 16385), findings: fatal},
		"long TOML, which is rewritten": {given: data("1.14.0", "Bottlerocket", snapshot.FormatTOML, 16385)},
	}, plan.Boot)
}
