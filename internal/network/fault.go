package network

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/words"
)

// flows is a set of the connections that a node depends on.
type flows uint16

const (
	toAPIServer flows = 1 << iota
	toEC2
	toECR
	toS3
	toSTS
	toEKSAuth
	// podsToAPIServer is the kubernetes Service, which leads to the control plane's interfaces in the VPC.
	podsToAPIServer
	// toKubelet is the one flow that the control plane opens.
	toKubelet
)

// destinations are in the order of the flows.
var destinations = []string{"the API server", "EC2", "ECR", "S3", "STS", "EKS Auth"}

func (f flows) String() string {
	var names []string
	for i, name := range destinations {
		if f&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return words.Series(names, len(names), "or")
}

// Fault is a hop that fails or cannot be proved. Subnets that fail at the same hop have equal Faults.
type Fault struct {
	Code     plan.Code
	Severity plan.Severity
	// Subject is the id of the hop.
	Subject string
	// Cause is a clause that names the hop.
	Cause        string
	Fix, Snippet string

	// lost is empty when the subnet itself is at fault.
	lost flows
}

// Blocks reports whether the fault is proved to keep nodes from joining.
func (f Fault) Blocks() bool { return f.Severity == plan.Error }

// Message says what fails in the given subnets, and why.
func (f Fault) Message(subnets string) string {
	who, whom := "Nodes in "+subnets, f.lost.String()
	switch f.lost {
	case 0:
		return fmt.Sprintf("The subnet %s %s.", subnets, f.Cause)
	case podsToAPIServer:
		who, whom = "Pods in "+subnets, "the API server through the kubernetes Service"
	case toKubelet:
		who, whom = "The control plane", "the kubelets in "+subnets+", for logs and exec"
	}
	verb := "cannot reach"
	switch {
	case f.Code == plan.PathUnproven:
		return fmt.Sprintf("It cannot be proved from here that %s can reach %s: %s.",
			strings.ToLower(who[:1])+who[1:], strings.Replace(whom, " or ", " and ", 1), f.Cause)
	case !f.Blocks() && f.lost < podsToAPIServer:
		verb = "may fail to reach"
	}
	return fmt.Sprintf("%s %s %s: %s.", who, verb, whom, f.Cause)
}

func broken(code plan.Code, subject, cause, fix string) Fault {
	return Fault{Code: code, Severity: plan.Error, Subject: subject, Cause: cause, Fix: fix}
}

func unproven(subject, cause string) Fault {
	return Fault{
		Code: plan.PathUnproven, Severity: plan.Info, Subject: subject, Cause: cause,
		Fix: "Nothing, if nodes join. If they do not, follow the path on from " + subject + ", for example with VPC Reachability Analyzer.",
	}
}

func (f Fault) with(snippet string) Fault {
	f.Snippet = snippet
	return f
}

// asWarning is for a fault that nodes may join in spite of.
func (f Fault) asWarning() Fault {
	if f.Blocks() {
		f.Severity = plan.Warning
	}
	return f
}

// unless turns a fault into a doubt, given a way round it that cannot be followed from here.
func (f Fault) unless(detour string) Fault {
	if detour != "" && f.Code != plan.PathUnproven {
		f.Code, f.Severity, f.Cause = plan.PathUnproven, plan.Info, f.Cause+", but "+detour
		f.Fix = "Nothing, if nodes join. Otherwise: " + strings.ToLower(f.Fix[:1]) + f.Fix[1:]
	}
	return f
}

// record adds what is wrong on a leg, and joins the flows that fail at one hop.
func record(faults []Fault, on leg, found ...Fault) []Fault {
	for _, fault := range found {
		fault = fault.unless(on.detour)
		if on.flow >= podsToAPIServer {
			fault = fault.asWarning()
		}
		at := slices.IndexFunc(faults, func(f Fault) bool {
			fault.lost = f.lost
			return f == fault && f.lost|on.flow < podsToAPIServer
		})
		if at >= 0 {
			faults[at].lost |= on.flow
		} else {
			fault.lost = on.flow
			faults = append(faults, fault)
		}
	}
	return faults
}

func hasBlock(faults []Fault) bool { return slices.ContainsFunc(faults, Fault.Blocks) }
