package snapshot

// Network is the cluster's VPC.
type Network struct {
	// Subnets and SecurityGroups hold all of the VPC's, and those elsewhere that a selector matches.
	Subnets        Read[[]Subnet]        `json:"subnets"`
	SecurityGroups Read[[]SecurityGroup] `json:"securityGroups"`
}

// Subnet is a VPC subnet.
type Subnet struct {
	ID   string            `json:"id"`
	VPC  string            `json:"vpc"`
	Zone string            `json:"zone"`
	Tags map[string]string `json:"tags,omitempty"`
}

// SecurityGroup is a VPC security group.
type SecurityGroup struct {
	ID   string            `json:"id"`
	Name string            `json:"name"`
	VPC  string            `json:"vpc"`
	Tags map[string]string `json:"tags,omitempty"`
}
