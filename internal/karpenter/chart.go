package karpenter

import "github.com/nodejoin/nodejoin/internal/snapshot"

var chartNames = map[snapshot.Setting]string{
	snapshot.SettingClusterName:     "clusterName",
	snapshot.SettingClusterEndpoint: "clusterEndpoint",
	snapshot.SettingDefaultProfile:  "defaultInstanceProfile",
}

// ChartKey is where this version's chart takes the cluster's name, its endpoint or the default profile.
func ChartKey(v Version, setting snapshot.Setting) string {
	name, profile := chartNames[setting], setting == snapshot.SettingDefaultProfile
	switch {
	case v.AtLeast(0, 32) && !profile:
		return "settings." + name
	case v.AtLeast(0, 19):
		return "settings.aws." + name
	case profile:
		return "aws." + name
	case v.Compare(Version{0, 6, 2}) >= 0:
		return name
	}
	return "controller." + name
}
