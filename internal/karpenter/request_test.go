package karpenter

import (
	"slices"
	"testing"

	"github.com/nodejoin/nodejoin/internal/snapshot"
)

func requestsAt(t *testing.T, version string) []Request {
	t.Helper()
	v, err := ParseVersion(version)
	if err != nil {
		t.Fatal(err)
	}
	site := Site{
		Version: v, Partition: "aws", Region: "us-west-2", Account: "111122223333", Cluster: "demo",
		Settings: snapshot.Install{InterruptionQueue: "demo", ZonalShift: true, FeatureGates: map[string]bool{"ReservedCapacity": true, "RebootForRepair": true}},
	}
	launcher := AssumedLauncher("nodes", "")
	launcher.Pool, launcher.Class.CapacityReservations, launcher.Class.PlacementGroup = "pool", true, true
	return append(site.Requests(), site.RequestsFor(launcher)...)
}

// Each pair is the last release whose source lacks the call, and the first that has it.
func TestActionsBeginWithTheirRelease(t *testing.T) {
	for action, releases := range map[string][2]string{
		"ec2:DeleteLaunchTemplate":           {"0.6.1", "0.6.2"},
		"pricing:GetProducts":                {"0.12.1", "0.13.0"},
		"ec2:DescribeImages":                 {"0.13.2", "0.14.0"},
		"sqs:ReceiveMessage":                 {"0.18.1", "0.19.0"},
		"eks:DescribeCluster":                {"0.24.0", "0.25.0"},
		"iam:CreateInstanceProfile":          {"0.31.5", "0.32.0"},
		"ec2:DescribeCapacityReservations":   {"1.2.1", "1.3.0"},
		"iam:ListInstanceProfiles":           {"1.6.4", "1.7.0"},
		"ec2:DescribePlacementGroups":        {"1.10.0", "1.11.0"},
		"ec2:DescribeInstanceStatus":         {"1.11.0", "1.12.0"},
		"arc-zonal-shift:GetManagedResource": {"1.11.0", "1.12.0"},
		"ec2:RebootInstances":                {"1.14.1", "1.15.0"},
	} {
		for i, release := range releases {
			if asked := slices.ContainsFunc(requestsAt(t, release), func(r Request) bool { return r.Action == action }); asked != (i == 1) {
				t.Errorf("%s asks for %s: %t", release, action, asked)
			}
		}
	}
}

func TestInstancesCarryTheirReleasesName(t *testing.T) {
	for release, want := range map[string]string{
		"0.5.2":  "karpenter.sh/demo",
		"0.5.4":  "karpenter.sh/cluster/demo/provisioner/pool",
		"0.31.0": "karpenter.sh/provisioner-name/pool",
	} {
		requests := requestsAt(t, release)
		terminate := requests[slices.IndexFunc(requests, func(r Request) bool { return r.Action == "ec2:TerminateInstances" })]
		if got, _ := terminate.Context.Lookup("ec2:ResourceTag/Name"); !slices.Equal(got, []string{want}) {
			t.Errorf("%s: got %q, want %q", release, got, want)
		}
	}
}

func TestADeniedQueueStopsOnlySomeReleasesFromStarting(t *testing.T) {
	for release, want := range map[string]bool{"0.32.0": false, "0.33.0": true, "1.3.0": true, "1.4.0": false} {
		if got := slices.ContainsFunc(requestsAt(t, release), func(r Request) bool { return r.Action == "sqs:GetQueueUrl" && r.Impact.Restart }); got != want {
			t.Errorf("%s: got %t", release, got)
		}
	}
}
