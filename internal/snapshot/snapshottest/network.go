package snapshottest

import "github.com/nodejoin/nodejoin/internal/snapshot"

func soundNetwork() snapshot.Network {
	return snapshot.Network{
		Subnets: snapshot.Found([]snapshot.Subnet{
			{ID: "subnet-0a", VPC: VPC, Zone: "us-west-2a", Tags: DiscoveryTags()},
			{ID: "subnet-0b", VPC: VPC, Zone: "us-west-2b", Tags: DiscoveryTags()},
		}),
		SecurityGroups: snapshot.Found([]snapshot.SecurityGroup{{ID: ClusterGroup, Name: "eks-cluster-sg-demo", VPC: VPC, Tags: DiscoveryTags()}}),
	}
}
