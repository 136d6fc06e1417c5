package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/internal/arn"
	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/snapshot"
	"github.com/nodejoin/nodejoin/internal/snapshot/snapshottest"
	"github.com/nodejoin/nodejoin/reconcile"
	"github.com/nodejoin/nodejoin/test/sandbox"
)

// BenchmarkPlanning times the pure step, at full size and at a tenth of it.
func BenchmarkPlanning(b *testing.B) {
	for _, state := range []string{"sound", "outage"} {
		for _, tenths := range []int{1, 10} {
			b.Run(fmt.Sprintf("%s/%d-claims", state, 1000*tenths), func(b *testing.B) {
				policy, snap := large(tenths, state == "outage")
				var p plan.Plan
				for b.Loop() {
					p = reconcile.Plan(policy, nil, snap)
				}
				if (plan.ExitCode(p) == 0) != (state == "sound") {
					b.Fatalf("the cluster is not what it should be: %+v", p.Findings)
				}
			})
		}
	}
}

// large has, for each tenth, 1,000 claims, 100 aws-auth rows, 50 subnets and 20 classes. Every class has
// tags of its own. Half of them select every subnet, and the others one each. In an outage the node role
// has no row, the controller has no policy, the NAT gateway is gone, and no claim has registered.
func large(tenths int, outage bool) (*v1alpha1.NodeJoinPolicy, *snapshot.Snapshot) {
	policy, snap := snapshottest.Policy(), snapshottest.Sound()
	snap.Cluster.Value.AuthMode, snap.AccessEntries = snapshot.AuthConfigMap, nil
	var rows strings.Builder
	for i := range 100 * tenths {
		rows.WriteString(sandbox.NodeRow(fmt.Sprint(snapshottest.NodeRole, "-", i)))
	}
	if outage {
		snap.IAM.Roles[arn.Key(snapshottest.ControllerRole)] = snapshottest.Role(snapshottest.ControllerRole, snapshottest.IRSATrust)
		snap.Network.RouteTables.Value[1].Routes[1].State = "blackhole"
	} else {
		rows.WriteString(sandbox.NodeRow(snapshottest.NodeRole))
	}
	snap.Kubernetes.AwsAuth = snapshot.Found(snapshot.AwsAuth{Data: map[string]string{"mapRoles": rows.String()}})
	addSubnets(policy, &snap.Network, 50*tenths-len(policy.Spec.Discovery.Subnets))
	addClasses(&snap.Kubernetes, 20*tenths)
	addClaims(snap, 1000*tenths, outage)
	return policy, snap
}

func addSubnets(policy *v1alpha1.NodeJoinPolicy, network *snapshot.Network, n int) {
	table, acl := &network.RouteTables.Value[1], &network.NetworkACLs.Value[0]
	for i := range n {
		subnet := snapshottest.Subnet(fmt.Sprint("subnet-1", i), "us-west-2a", fmt.Sprintf("10.0.%d.%d/26", 32+i/4, 64*(i%4)))
		subnet.Tags = snapshottest.DiscoveryTags()
		subnet.Tags["team"] = fmt.Sprint(i)
		network.Subnets.Value = append(network.Subnets.Value, subnet)
		table.Subnets, acl.Subnets = append(table.Subnets, subnet.ID), append(acl.Subnets, subnet.ID)
		policy.Spec.Discovery.Subnets = append(policy.Spec.Discovery.Subnets, v1alpha1.SubnetTerm{ID: subnet.ID})
	}
}

func addClasses(k *snapshot.Kubernetes, n int) {
	class, pool := k.Classes.Value[0], k.Pools.Value[0]
	k.Classes.Value, k.Pools.Value = nil, nil
	for i := range n {
		class := class
		class.Name, class.Tags = fmt.Sprint("class-", i), map[string]string{"team": fmt.Sprint(i)}
		if i%2 == 1 {
			class.SubnetTerms = []snapshot.Term{{Tags: class.Tags}}
		}
		pool.Name, pool.Class = class.Name, class.Ref
		k.Classes.Value, k.Pools.Value = append(k.Classes.Value, class), append(k.Pools.Value, pool)
	}
}

func addClaims(snap *snapshot.Snapshot, n int, stuck bool) {
	k := &snap.Kubernetes
	for i := range n {
		pool, created := k.Pools.Value[i%len(k.Pools.Value)], snap.TakenAt.Add(-10*time.Minute-time.Duration(i)*time.Millisecond)
		registered := snapshot.Condition{Type: snapshot.ConditionRegistered, Status: "True", Since: created}
		if stuck {
			registered.Status, registered.Reason = "Unknown", "NodeNotFound"
		}
		k.Claims.Value = append(k.Claims.Value, snapshot.NodeClaim{
			Ref: snapshot.Ref{Kind: snapshot.KindNodeClaim, Name: fmt.Sprint("claim-", i)}, Pool: pool.Name, Class: pool.Class, CreatedAt: created,
			Conditions: []snapshot.Condition{{Type: snapshot.ConditionLaunched, Status: "True", Since: created}, registered},
		})
	}
}
