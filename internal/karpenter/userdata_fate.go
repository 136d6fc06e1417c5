package karpenter

import "github.com/nodejoin/nodejoin/internal/snapshot"

// Fate is what becomes of a class's user data.
type Fate int

// The fates.
const (
	UserDataUsed Fate = iota
	// UserDataLost is run as a script that fails, and Karpenter's own part still starts the kubelet.
	UserDataLost
	// UserDataFatal stops the launch or the boot.
	UserDataFatal
)

// UserDataFate says how this version and family treat a format, and which formats they take.
func UserDataFate(v Version, family string, format snapshot.UserDataFormat) (fate Fate, takes string) {
	var fates map[snapshot.UserDataFormat]Fate
	switch way := FamilyBootstrap(family); {
	case format == "":
	case way == snapshot.BootstrapBottlerocket && format != snapshot.FormatTOML:
		return UserDataFatal, "TOML settings"
	case way == snapshot.BootstrapScript && !v.AtLeast(0, 26) && format != snapshot.FormatMIME:
		return UserDataFatal, "multipart MIME"
	case way == snapshot.BootstrapScript:
		takes, fates = "a shell script or multipart MIME", map[snapshot.UserDataFormat]Fate{
			snapshot.FormatBrokenMIME: UserDataFatal, snapshot.FormatCloudConfig: UserDataLost, snapshot.FormatNodeConfig: UserDataLost,
			snapshot.FormatTOML: UserDataLost, snapshot.FormatPowerShell: UserDataLost,
		}
	case way == snapshot.BootstrapNodeadm:
		// Karpenter hands any YAML to nodeadm as a NodeConfig, and nodeadm stops at one that it cannot decode.
		takes, fates = "a NodeConfig, a shell script or multipart MIME", map[snapshot.UserDataFormat]Fate{
			snapshot.FormatBrokenMIME: UserDataFatal, snapshot.FormatCloudConfig: UserDataFatal,
			snapshot.FormatTOML: UserDataLost, snapshot.FormatPowerShell: UserDataLost,
		}
	}
	return fates[format], takes
}
