package reconcile

import (
	"testing"

	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/snapshot"
	"github.com/nodejoin/nodejoin/internal/snapshot/snapshottest"
)

func TestVPCEndpoints(t *testing.T) {
	shut := func(w *world) { w.group(endpointGroupID).Ingress = nil }
	cniWithIRSA := func(w *world) {
		w.Kubernetes.VPCCNI.Value.IRSARole = snapshot.Found("arn:aws:iam::111122223333:role/cni")
	}
	runScenarios(t, map[string]scenario{
		"a private cluster with endpoints is sound": {given: privateCluster},
		"incident G: each missing endpoint is named": {
			given: together(withoutNAT, withEndpoints("ec2", "s3")), findings: []string{"error EndpointMissing", "error EndpointMissing"},
			says: []string{"cannot reach ECR", "com.amazonaws.us-west-2.ecr.api", "com.amazonaws.us-west-2.ecr.dkr"},
		},
		"an endpoint that is being modified still serves": {given: together(privateCluster, func(w *world) { w.endpoint("ec2").State = "pending" })},
		"an endpoint that has failed is none": {
			given: together(privateCluster, func(w *world) { w.endpoint("ec2").State = "failed" }), findings: []string{"error EndpointMissing"},
		},
		"China's service names count": {given: together(privateCluster, func(w *world) { w.endpoint("ec2").Service = "cn.com.amazonaws.us-west-2.ec2" })},
		"a gateway endpoint serves only its tables": {
			given: together(privateCluster, func(w *world) { w.endpoint("s3").RouteTables = nil }), findings: []string{"error EndpointMissing"},
			says: []string{"--vpc-endpoint-id vpce-s3 --add-route-table-ids rtb-0private"},
		},
		"incident G: an endpoint's group shuts nodes out": {
			given: together(privateCluster, admit(snapshottest.ClusterGroup, 22, "10.0.0.0/16"), func(w *world) {
				w.addGroup("sg-0shut", nil)
				w.endpoint("ecr.dkr").SecurityGroups = []string{"sg-0shut"}
			}),
			findings: []string{"error SecurityGroupBlocks"},
			says:     []string{"cannot reach ECR", "vpce-ecr.dkr", "--group-id sg-0shut", "UserIdGroupPairs=[{GroupId=sg-0c}]"},
		},
		"an endpoint that shuts nodes out beats a working NAT": {given: together(withEndpoints("ec2"), shut), findings: []string{"error SecurityGroupBlocks"}},
		"unless it leaves the service's name alone": {
			given: together(withEndpoints("ec2"), shut, func(w *world) { w.endpoint("ec2").PrivateDNS = false }),
		},
		"or other name servers may": {
			given:    together(withEndpoints("ec2"), shut, func(w *world) { w.Network.DHCPOptions.Value.NameServers = []string{"10.9.0.53"} }),
			findings: []string{"info PathUnproven", "info PathUnproven"},
		},
		"an endpoint's group admits one subnet only": {
			given: together(withEndpoints("ec2"), shut, admit(endpointGroupID, 443, "10.0.0.0/20")), findings: []string{"error SecurityGroupBlocks"},
			says: []string{"Nodes in subnet-0b cannot"},
		},
		"an endpoint without private DNS needs a zone of one's own": {
			given: together(privateCluster, func(w *world) { w.endpoint("ec2").PrivateDNS = false }), findings: []string{"warning EndpointLacksPrivateDNS"},
		},
		"a CNI with IRSA needs STS": {given: together(privateCluster, cniWithIRSA), findings: []string{"error EndpointMissing"}, says: []string{".sts"}},
		"a CNI with Pod Identity needs EKS Auth instead": {
			given: together(privateCluster, cniWithIRSA, func(w *world) {
				w.PodIdentity["kube-system/aws-node"] = snapshot.Found(snapshot.PodIdentityAssociation{RoleARN: "arn:aws:iam::111122223333:role/cni"})
			}),
			findings: []string{"error EndpointMissing"}, says: []string{".eks-auth"},
		},
		"a shared VPC's endpoints are not visible": {
			given: together(withoutNAT, func(w *world) {
				w.subnet("subnet-0a").Owner, w.subnet("subnet-0b").Owner = "444455556666", "444455556666"
			}),
			findings: []string{"info PathUnproven"},
		},
		"egress may be confined to the VPC and S3's prefix list": {given: together(privateCluster, func(w *world) {
			w.group(snapshottest.ClusterGroup).Egress = []snapshot.GroupRule{groupRuleFor(443, "10.0.0.0/16"), groupRuleFor(10250, "10.0.0.0/16"), groupRuleFor(443, "pl-s3")}
		})},
		"egress to the VPC alone misses S3": {
			given: together(privateCluster, func(w *world) {
				w.group(snapshottest.ClusterGroup).Egress = []snapshot.GroupRule{groupRuleFor(443, "10.0.0.0/16"), groupRuleFor(10250, "10.0.0.0/16")}
			}),
			findings: []string{"error SecurityGroupBlocks"}, says: []string{"cannot reach S3", "PrefixListId=pl-s3"},
		},
	}, plan.Network)
}
