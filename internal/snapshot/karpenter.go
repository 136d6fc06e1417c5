package snapshot

import "time"

// Install is a running Karpenter and its settings.
type Install struct {
	Workload
	// Version is like "1.14.0", or empty if neither the image nor a label tells.
	Version string `json:"version,omitempty"`

	ClusterName            string `json:"clusterName,omitempty"`
	ClusterEndpoint        string `json:"clusterEndpoint,omitempty"`
	Region                 string `json:"region,omitempty"`
	DefaultInstanceProfile string `json:"defaultInstanceProfile,omitempty"`
	InterruptionQueue      string `json:"interruptionQueue,omitempty"`
	AssumeRoleARN          string `json:"assumeRoleArn,omitempty"`
	// WebIdentityRole is AWS_ROLE_ARN, where the Deployment itself sets it.
	WebIdentityRole string `json:"webIdentityRole,omitempty"`
	// StaticKeys is set when the Deployment gives AWS_ACCESS_KEY_ID, which beats any role.
	StaticKeys      bool              `json:"staticKeys,omitempty"`
	IsolatedVPC     bool              `json:"isolatedVpc,omitempty"`
	EKSControlPlane bool              `json:"eksControlPlane,omitempty"`
	DisableDryRun   bool              `json:"disableDryRun,omitempty"`
	ZonalShift      bool              `json:"zonalShift,omitempty"`
	FeatureGates    map[string]bool   `json:"featureGates,omitempty"`
	GlobalTags      map[string]string `json:"globalTags,omitempty"`
}

// The kinds that a class, a pool or a claim can come from.
const (
	KindEC2NodeClass    = "EC2NodeClass"
	KindAWSNodeTemplate = "AWSNodeTemplate"
	KindNodePool        = "NodePool"
	KindProvisioner     = "Provisioner"
	KindNodeClaim       = "NodeClaim"
	KindMachine         = "Machine"
)

// Ref names one of Karpenter's objects. A Provisioner's inline provider is a class of kind Provisioner.
type Ref struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

func (r Ref) String() string { return r.Kind + "/" + r.Name }

// NodeClass is an EC2NodeClass, an AWSNodeTemplate or an inline provider.
type NodeClass struct {
	Ref
	APIVersion string `json:"apiVersion"`
	UID        string `json:"uid,omitempty"`
	// Proposed marks a class from a file, which stands in for the live one.
	Proposed bool `json:"proposed,omitempty"`

	Role            string `json:"role,omitempty"`
	InstanceProfile string `json:"instanceProfile,omitempty"`
	// LaunchTemplate is an old class's own template, which hides profile, groups and AMI.
	LaunchTemplate string `json:"launchTemplate,omitempty"`

	SubnetTerms        []Term `json:"subnetTerms,omitempty"`
	SecurityGroupTerms []Term `json:"securityGroupTerms,omitempty"`
	// PublicIP is nil when the subnet decides.
	PublicIP *bool `json:"publicIp,omitempty"`

	AMIFamily string    `json:"amiFamily,omitempty"`
	AMITerms  []AMITerm `json:"amiTerms,omitempty"`
	UserData  UserData  `json:"userData,omitzero"`

	Tags                 map[string]string `json:"tags,omitempty"`
	Volumes              []Volume          `json:"volumes,omitempty"`
	CapacityReservations bool              `json:"capacityReservations,omitempty"`
	PlacementGroup       bool              `json:"placementGroup,omitempty"`
	MetadataDisabled     bool              `json:"metadataDisabled,omitempty"`

	Status ClassStatus `json:"status,omitzero"`
}

// Term selects subnets or security groups. All of its parts must match.
type Term struct {
	ID   string            `json:"id,omitempty"`
	Name string            `json:"name,omitempty"`
	Tags map[string]string `json:"tags,omitempty"`
}

// AMITerm selects AMIs.
type AMITerm struct {
	Term
	Alias        string `json:"alias,omitempty"`
	Owner        string `json:"owner,omitempty"`
	SSMParameter string `json:"ssmParameter,omitempty"`
}

// UserData is what a class's user data does. The text may hold secrets, and is never kept.
type UserData struct {
	Present bool `json:"present,omitempty"`
}

// Volume is a block device mapping.
type Volume struct {
	Encrypted  bool   `json:"encrypted,omitempty"`
	KMSKey     string `json:"kmsKey,omitempty"`
	SnapshotID string `json:"snapshotId,omitempty"`
}

// ClassStatus is what Karpenter last made of a class.
type ClassStatus struct {
	InstanceProfile string      `json:"instanceProfile,omitempty"`
	Subnets         []string    `json:"subnets,omitempty"`
	SecurityGroups  []string    `json:"securityGroups,omitempty"`
	AMIs            []string    `json:"amis,omitempty"`
	Conditions      []Condition `json:"conditions,omitempty"`
}

// NodePool is a NodePool or a Provisioner.
type NodePool struct {
	Ref
	Class Ref `json:"class"`
	// Spot is set when the pool may launch Spot instances.
	Spot       bool        `json:"spot,omitempty"`
	Conditions []Condition `json:"conditions,omitempty"`
}

// NodeClaim is a NodeClaim or a Machine.
type NodeClaim struct {
	Ref
	Pool       string      `json:"pool,omitempty"`
	Class      Ref         `json:"class"`
	CreatedAt  time.Time   `json:"createdAt"`
	Conditions []Condition `json:"conditions,omitempty"`
}

// Condition is a status condition that Karpenter set.
type Condition struct {
	Type    string    `json:"type"`
	Status  string    `json:"status"`
	Reason  string    `json:"reason,omitempty"`
	Message string    `json:"message,omitempty"`
	Since   time.Time `json:"since,omitzero"`
}
