package v1alpha1

// Discovery names what Karpenter's selectors must be able to find.
type Discovery struct {
	// Tags are the tags to keep. The default is karpenter.sh/discovery with the cluster's name.
	// +kubebuilder:validation:MaxProperties=10
	// +kubebuilder:validation:XValidation:rule=`self.all(k, k.matches('^[0-9A-Za-z_.:/=+@ -]{1,128}$'))`,message="a key must be 1 to 128 letters, digits, spaces and _.:/=+@-"
	// +kubebuilder:validation:XValidation:rule=`self.all(k, !k.matches('(?i)^ *aws:'))`,message="keys that begin with aws: are reserved by AWS"
	// +kubebuilder:validation:XValidation:rule=`self.all(k, size(self[k]) <= 256)`,message="a value may have at most 256 characters"
	// +kubebuilder:validation:XValidation:rule=`self.all(k, !self[k].matches('[*?$]'))`,message="a value is written as it stands, so it may not hold *, ? or $"
	Tags map[string]string `json:"tags,omitempty"`
	// Subnets select subnets in the cluster's VPC.
	// +kubebuilder:validation:MaxItems=500
	Subnets []SubnetTerm `json:"subnets,omitempty"`
	// SecurityGroups select security groups in the cluster's VPC.
	// +kubebuilder:validation:MaxItems=500
	SecurityGroups []SecurityGroupTerm `json:"securityGroups,omitempty"`
}

// SubnetTerm selects subnets by id or by tags.
// +kubebuilder:validation:XValidation:rule=`has(self.id) != has(self.tags)`,message="needs either id or tags"
type SubnetTerm struct {
	// ID is a subnet's id.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule=`self.matches('^subnet-[0-9a-z]+$')`,message="must be a subnet's id, such as subnet-0a1b2c3d"
	ID string `json:"id,omitempty"`
	// Tags must all match. The value * matches any value.
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=20
	// +kubebuilder:validation:XValidation:rule=`self.all(k, size(k) > 0 && size(k) <= 128 && size(self[k]) <= 256)`,message="a key must have 1 to 128 characters, and a value at most 256"
	Tags map[string]string `json:"tags,omitempty"`
}

// SecurityGroupTerm selects security groups by id, by name or by tags.
// +kubebuilder:validation:XValidation:rule=`[has(self.id), has(self.name), has(self.tags)].exists_one(set, set)`,message="needs exactly one of id, name and tags"
type SecurityGroupTerm struct {
	// ID is a group's id.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule=`self.matches('^sg-[0-9a-z]+$')`,message="must be a security group's id, such as sg-0a1b2c3d"
	ID string `json:"id,omitempty"`
	// Name is the group's name, not its Name tag.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Name string `json:"name,omitempty"`
	// Tags must all match. The value * matches any value.
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=20
	// +kubebuilder:validation:XValidation:rule=`self.all(k, size(k) > 0 && size(k) <= 128 && size(self[k]) <= 256)`,message="a key must have 1 to 128 characters, and a value at most 256"
	Tags map[string]string `json:"tags,omitempty"`
}
