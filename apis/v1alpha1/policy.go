package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// NodeJoinPolicy declares what Karpenter's nodes need in order to join one EKS cluster.
type NodeJoinPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec NodeJoinPolicySpec `json:"spec"`
}

// NodeJoinPolicySpec is the declared chain.
type NodeJoinPolicySpec struct {
	// ClusterName is the EKS cluster. It cannot be changed.
	ClusterName string `json:"clusterName"`
	// Region is the cluster's region. The default is the AWS SDK's.
	Region string `json:"region,omitempty"`
	// AssumeRole is the ARN of a role that commands assume when they read this policy from a file.
	// The operator and the repair Job never assume it.
	AssumeRole string `json:"assumeRole,omitempty"`
	// Mode says whether the operator only reports (Plan) or also repairs (Enforce).
	Mode Mode `json:"mode,omitempty"`
	// Interval is the longest time between two reads of AWS by the operator.
	Interval *metav1.Duration `json:"interval,omitempty"`
	// Suspend stops the operator and the repair Job from acting on this policy.
	Suspend bool `json:"suspend,omitempty"`
	// NodeRoles are the IAM roles that nodes run as.
	NodeRoles []NodeRole `json:"nodeRoles,omitempty"`
	// Controller is Karpenter's own role.
	Controller *Controller `json:"controller,omitempty"`
	// Discovery names the subnets and security groups that must carry the discovery tags.
	Discovery *Discovery `json:"discovery,omitempty"`
	// Allow lists the risky repairs that may be made.
	Allow []RiskyRepair `json:"allow,omitempty"`
	// ReportOnly lists the concerns that another tool owns: they are checked and never written.
	ReportOnly []Concern `json:"reportOnly,omitempty"`
}

// NodeRole is an IAM role that nodes run as.
type NodeRole struct {
	// Role is the role's name or ARN.
	Role string `json:"role"`
	// OS is the operating system of the nodes.
	OS OS `json:"os,omitempty"`
	// Access says how the role is let into the cluster. Auto accepts any mapping that works.
	Access Access `json:"access,omitempty"`
	// ManagedPolicies are attached beyond what joining needs. A name means an AWS-managed policy.
	ManagedPolicies []string `json:"managedPolicies,omitempty"`
	// InstanceProfile names a profile that must exist and hold this role.
	InstanceProfile string `json:"instanceProfile,omitempty"`
	// Create has the role created if it is missing.
	Create bool `json:"create,omitempty"`
	// PermissionsBoundary is the ARN of the boundary that a created role gets.
	PermissionsBoundary string `json:"permissionsBoundary,omitempty"`
}

// Controller is the role that Karpenter itself runs as.
type Controller struct {
	// Role is the role's name or ARN.
	Role string `json:"role"`
	// Version is a Karpenter version that must work, beside the running one.
	Version string `json:"version,omitempty"`
	// ServiceAccount is Karpenter's, as namespace/name. The default is the running one.
	ServiceAccount string `json:"serviceAccount,omitempty"`
	// InterruptionQueue is the name of Karpenter's SQS queue. The default is the running one.
	InterruptionQueue string `json:"interruptionQueue,omitempty"`
	// KMSKeys are the ARNs of keys that encrypt the nodes' volumes.
	KMSKeys []string `json:"kmsKeys,omitempty"`
	// ExtraStatements are further things that the role must be allowed.
	ExtraStatements []Statement `json:"extraStatements,omitempty"`
}

// Statement is an IAM Allow statement.
type Statement struct {
	// Sid labels the statement.
	Sid string `json:"sid,omitempty"`
	// Actions are IAM actions, such as s3:GetObject.
	Actions []string `json:"actions"`
	// Resources are ARNs, or *.
	Resources []string `json:"resources"`
	// Conditions must all hold.
	Conditions []StatementCondition `json:"conditions,omitempty"`
}

// StatementCondition is one test in an IAM statement's Condition block.
type StatementCondition struct {
	// Operator is an IAM condition operator, such as StringEquals.
	Operator string `json:"operator"`
	// Key is a condition key, such as aws:RequestedRegion.
	Key string `json:"key"`
	// Values are what the key is compared with.
	Values []string `json:"values"`
}

// Discovery names what Karpenter's selectors must be able to find.
type Discovery struct {
	// Tags are the tags to keep. The default is karpenter.sh/discovery with the cluster's name.
	Tags map[string]string `json:"tags,omitempty"`
	// Subnets select subnets in the cluster's VPC.
	Subnets []SubnetTerm `json:"subnets,omitempty"`
	// SecurityGroups select security groups in the cluster's VPC.
	SecurityGroups []SecurityGroupTerm `json:"securityGroups,omitempty"`
}

// SubnetTerm selects subnets by id or by tags.
type SubnetTerm struct {
	// ID is a subnet's id.
	ID string `json:"id,omitempty"`
	// Tags must all match. The value * matches any value.
	Tags map[string]string `json:"tags,omitempty"`
}

// SecurityGroupTerm selects security groups by id, by name or by tags.
type SecurityGroupTerm struct {
	// ID is a group's id.
	ID string `json:"id,omitempty"`
	// Name is the group's name, not its Name tag.
	Name string `json:"name,omitempty"`
	// Tags must all match. The value * matches any value.
	Tags map[string]string `json:"tags,omitempty"`
}
