package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

func BenchmarkFleetOf40(b *testing.B) {
	clusters := newFleet(b, 40)
	cloud := clusters[0].Cloud
	cloud.ReplayReads()
	// moto answers one call at a time, so the first answers are collected cluster by cluster.
	for _, c := range clusters[1:] {
		measure(b, clusters[0], 1, "plan", "-f", c.PolicyFile())
	}
	calls, _ := planFleet(b, clusters)
	wantNoCallTwice(b, calls)
	cloud.Hook("*", sandbox.Delay(latency))
	var one, all []time.Duration
	for b.Loop() {
		_, took := coldPlan(b, clusters[0])
		one = append(one, took)
		_, took = planFleet(b, clusters)
		all = append(all, took)
	}
	b.ReportMetric(float64(len(calls)), "calls")
	b.ReportMetric(float64(median(one).Milliseconds()), "one-ms")
	b.ReportMetric(float64(median(all).Milliseconds()), "fleet-ms")
	b.ReportMetric(median(all).Seconds()/median(one).Seconds(), "x-one")
}

// newFleet gives each cluster its own VPC and roles, in one account. They share an API server, so
// all but the first find a Karpenter that is set up for another cluster.
func newFleet(t sandbox.T, size int) []*sandbox.Cluster {
	first := sandbox.New(t, sandbox.Options{AuthMode: sandbox.APIMode})
	clusters := []*sandbox.Cluster{first}
	for i := 1; i < size; i++ {
		c := sandbox.New(t, sandbox.Options{Name: fmt.Sprint("fleet-", i), AuthMode: sandbox.APIMode, Cloud: first.Cloud, Kube: first.Kube})
		c.Policy.Name = c.Name
		clusters = append(clusters, c)
	}
	return clusters
}

func planFleet(t sandbox.T, clusters []*sandbox.Cluster) ([]sandbox.Call, time.Duration) {
	t.Helper()
	args := []string{"plan"}
	for _, c := range clusters {
		args = append(args, "-f", c.PolicyFile())
	}
	return measure(t, clusters[0], 1, args...)
}
