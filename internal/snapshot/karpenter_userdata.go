package snapshot

// UserData is what a class's user data does. The text may hold secrets, and is never kept.
type UserData struct {
	Present bool           `json:"present,omitempty"`
	Bytes   int            `json:"bytes,omitempty"`
	Format  UserDataFormat `json:"format,omitempty"`
	// Inert is set when it does nothing but print.
	Inert bool `json:"inert,omitempty"`
	// Bootstrap is the way in which it starts the kubelet itself, if one is recognised.
	Bootstrap Bootstrap `json:"bootstrap,omitempty"`
	// ClusterName and EndpointHost are what that bootstrap is given, where they are spelt out.
	ClusterName  string `json:"clusterName,omitempty"`
	EndpointHost string `json:"endpointHost,omitempty"`
	// Proxy is set when it configures an HTTP proxy, through which nodes may get out.
	Proxy bool `json:"proxy,omitempty"`
	// InstanceIDNodeName is set when it has nodeadm name the node after the instance's id.
	InstanceIDNodeName bool `json:"instanceIdNodeName,omitempty"`
	// UnregisteredTaint is set when it mentions the taint karpenter.sh/unregistered.
	UnregisteredTaint bool `json:"unregisteredTaint,omitempty"`
}

// UserDataFormat is empty when the format is not recognised.
type UserDataFormat string

// The formats of user data.
const (
	FormatShell       UserDataFormat = "shell"
	FormatMIME        UserDataFormat = "mime"
	FormatBrokenMIME  UserDataFormat = "brokenMime"
	FormatNodeConfig  UserDataFormat = "nodeConfig"
	FormatCloudConfig UserDataFormat = "cloudConfig"
	FormatTOML        UserDataFormat = "toml"
	FormatPowerShell  UserDataFormat = "powerShell"
)

// Bootstrap is a way of making an instance into a node. An AMI understands one.
type Bootstrap string

// The ways to bootstrap.
const (
	BootstrapScript       Bootstrap = "bootstrap.sh"
	BootstrapNodeadm      Bootstrap = "nodeadm"
	BootstrapBottlerocket Bootstrap = "bottlerocket"
	BootstrapWindows      Bootstrap = "Start-EKSBootstrap.ps1"
)
