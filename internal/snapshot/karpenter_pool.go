package snapshot

import "time"

// NodePool is a NodePool or a Provisioner.
type NodePool struct {
	Ref
	Class Ref `json:"class"`
	// Proposed marks a pool from a file, which is new or differs from the live one.
	Proposed bool `json:"proposed,omitempty"`
	// Spot is set when the pool may launch Spot instances.
	Spot bool `json:"spot,omitempty"`
	// ContainerRuntime is a Provisioner's choice, if it makes one.
	ContainerRuntime string `json:"containerRuntime,omitempty"`
	// RequiredOnly holds a Provisioner's custom labels that stand under requirements and not under labels, with a value each.
	RequiredOnly map[string]string `json:"requiredOnly,omitempty"`
	Conditions   []Condition       `json:"conditions,omitempty"`
}

// NodeClaim is a NodeClaim or a Machine.
type NodeClaim struct {
	Ref
	Pool      string    `json:"pool,omitempty"`
	Class     Ref       `json:"class"`
	CreatedAt time.Time `json:"createdAt"`
	Deleting  bool      `json:"deleting,omitempty"`
	// ClassHash is the Hash that the class had at the launch.
	ClassHash string `json:"classHash,omitempty"`
	// Instance is the EC2 instance's id, for a claim that has not registered.
	Instance string `json:"instance,omitempty"`
	// Conditions holds Launched and Registered, under those names for a Machine too.
	Conditions []Condition `json:"conditions,omitempty"`
}

// The conditions of a claim that are kept.
const (
	ConditionLaunched   = "Launched"
	ConditionRegistered = "Registered"
)

// Condition is the zero value when the claim has none of that type.
func (c NodeClaim) Condition(conditionType string) Condition {
	for _, condition := range c.Conditions {
		if condition.Type == conditionType {
			return condition
		}
	}
	return Condition{}
}

// Registered reports whether the claim's node has joined.
func (c NodeClaim) Registered() bool { return c.Condition(ConditionRegistered).Status == "True" }

// Condition is a status condition that Karpenter set.
type Condition struct {
	Type    string    `json:"type"`
	Status  string    `json:"status"`
	Reason  string    `json:"reason,omitempty"`
	Message string    `json:"message,omitempty"`
	Since   time.Time `json:"since,omitzero"`
}
