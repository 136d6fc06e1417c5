package snapshot

// RouteTable is a VPC route table.
type RouteTable struct {
	ID string `json:"id"`
	// Main marks the table of every subnet that no table lists.
	Main    bool     `json:"main,omitempty"`
	Subnets []string `json:"subnets,omitempty"`
	Routes  []Route  `json:"routes,omitempty"`
}

// Route is one row of a route table.
type Route struct {
	// Destination is an address range, or a prefix list's id.
	Destination string `json:"destination"`
	// Target is "local", or the id or ARN of a gateway, an endpoint, an interface or the like.
	Target string `json:"target"`
	// State is active, blackhole or filtered.
	State string `json:"state"`
}

// NATGateway is a NAT gateway.
type NATGateway struct {
	ID    string `json:"id"`
	State string `json:"state"`
	// Private marks a gateway that leads to other networks, and not to the internet.
	Private bool `json:"private,omitempty"`
	// Subnet is empty for a regional gateway, which has a RouteTable of its own.
	Subnet     string   `json:"subnet,omitempty"`
	RouteTable string   `json:"routeTable,omitempty"`
	PublicIPs  []string `json:"publicIps,omitempty"`
}
