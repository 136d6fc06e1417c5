package karpenter

import (
	"strings"

	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// IsAlpha reports whether a kind belongs to the first API generation, which ended with 0.32.
func IsAlpha(kind string) bool {
	return kind == snapshot.KindProvisioner || kind == snapshot.KindAWSNodeTemplate || kind == snapshot.KindMachine
}

// Ignores reports whether this version no longer reads a kind.
func (v Version) Ignores(kind string) bool { return IsAlpha(kind) && v.AtLeast(0, 33) }

// GuessVersion is the newest release that fits the API generation of these classes. They are
// read in the newest version that is served, so v1beta1 means that v1 is not.
func GuessVersion(classes []snapshot.NodeClass) Version {
	var alpha, beta bool
	for _, class := range classes {
		switch {
		case IsAlpha(class.Kind):
			alpha = true
		case strings.HasSuffix(class.APIVersion, "/v1beta1"):
			beta = true
		default:
			return Newest
		}
	}
	switch {
	case alpha && beta:
		return Version{0, 32, 0}
	case alpha:
		return Version{0, 31, 0}
	case beta:
		return Version{0, 37, 0}
	}
	return Newest
}
