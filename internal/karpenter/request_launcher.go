package karpenter

import (
	"strings"

	"github.com/nodejoin/nodejoin/internal/iampolicy"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// Launcher is a node class as one pool launches it. Its names may be iampolicy.AnyName.
type Launcher struct {
	Class snapshot.NodeClass
	Pool  string
	Spot  bool
}

// Selected is a subnet or a security group. The zero value stands for any in the cluster's account.
type Selected struct {
	ID, Account, VPC string
	// Tags is nil when they are not known.
	Tags map[string]string
}

// AssumedLauncher stands for the class that a role will have: on a stock image, with Spot.
func AssumedLauncher(role, instanceProfile string) Launcher {
	class := snapshot.NodeClass{
		Ref:  snapshot.Ref{Kind: snapshot.KindEC2NodeClass, Name: iampolicy.AnyName},
		Role: role, AMIFamily: "AL2023",
	}
	if instanceProfile != "" {
		class.Role, class.InstanceProfile = "", instanceProfile
	}
	return Launcher{Class: class, Pool: iampolicy.AnyName, Spot: true}
}

// Shape keeps only what the table reads, with names and tag values left open. A request that is
// allowed for a shape is allowed for every launcher of that shape, so one evaluation serves them all.
func (l Launcher) Shape() Launcher {
	c := l.Class
	shape := snapshot.NodeClass{
		Ref: snapshot.Ref{Kind: c.Kind, Name: iampolicy.AnyName}, Role: opened(c.Role), LaunchTemplate: opened(c.LaunchTemplate),
		AMIFamily: c.AMIFamily, CapacityReservations: c.CapacityReservations, PlacementGroup: c.PlacementGroup,
		Tags: make(map[string]string, len(c.Tags)),
	}
	for key, value := range c.Tags {
		shape.Tags[key] = opened(value)
	}
	for _, term := range c.AMITerms {
		shape.AMITerms = append(shape.AMITerms, snapshot.AMITerm{Alias: term.Alias, SSMParameter: term.SSMParameter})
	}
	for _, volume := range c.Volumes {
		if volume.SnapshotID != "" {
			shape.Volumes = append(shape.Volumes, snapshot.Volume{SnapshotID: volume.SnapshotID})
		}
	}
	return Launcher{Class: shape, Pool: iampolicy.AnyName, Spot: l.Spot}
}

// opened is AnyName for a value that AnyName can stand for.
func opened(value string) string {
	if value == "" || strings.Contains(value, ":") {
		return value
	}
	return iampolicy.AnyName
}
