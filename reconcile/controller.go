package reconcile

import (
	"fmt"
	"slices"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/internal/arn"
	"github.com/nodejoin/nodejoin/internal/karpenter"
	"github.com/nodejoin/nodejoin/internal/plan"
)

// controllerCheck is the judging of Karpenter's role for one policy.
type controllerCheck struct {
	*facts
	out *plan.Plan
	// declared is the zero value when the policy has no controller.
	declared v1alpha1.Controller
	who      controllerIdentity
	// grantable is set only for the declared role, and only if Karpenter has no other.
	grantable bool
	rights    *controllerRights
	// partial is set when some of Karpenter's requests were left unchecked.
	partial bool
}

// reconcileController checks that Karpenter gets its role, and that the role allows what Karpenter asks of AWS.
func reconcileController(f *facts, p *plan.Plan) {
	if !f.confirmed() {
		return
	}
	c := &controllerCheck{facts: f, out: p}
	if f.spec.Controller != nil {
		c.declared = *f.spec.Controller
	} else if slices.ContainsFunc(f.standing, declaresController) {
		c.out = &plan.Plan{} // The policy that declares the controller reports on it.
	}
	c.identify()
	for i := range p.Chains {
		p.Chains[i].Controller = c.who.role()
	}
	if c.out != p {
		return
	}
	keys := c.workingKeys()
	if c.who.role() == "" {
		return
	}
	c.compareWithDeclared()
	c.checkAssumption()
	c.warnOfNewerVersions()
	if c.readRights() && c.readLaunchers() {
		c.checkRequests()
		c.checkPassRole()
		for _, key := range keys {
			c.checkKeyAccess(key)
		}
		c.noteRedundantGrants()
	}
}

func (c *controllerCheck) warnOfNewerVersions() {
	newest := karpenter.Newest
	for _, v := range c.versions {
		if v.AtLeast(newest.Major, newest.Minor+1) {
			c.out.Report(plan.Finding{
				Code: plan.KarpenterNewerThanTable, Subject: "Karpenter " + v.String(),
				Message: fmt.Sprintf("Karpenter %s was judged by the requests of %d.%d, the newest that this nodejoin knows.", v, newest.Major, newest.Minor),
				Fix:     "Upgrade nodejoin, or add what Karpenter's upgrade guide asks for to spec.controller.extraStatements.",
			})
		}
	}
}

// readLaunchers reports whether the classes and pools are known. Without them, the requests are not.
func (c *controllerCheck) readLaunchers() bool {
	kube := c.snap.Kubernetes
	switch {
	case kube.Classes.Unknown():
		c.out.Report(unread(plan.Controller, c.who.role(), "the node classes, on which Karpenter's requests depend", kube.Classes))
	case kube.Pools.Unknown():
		c.out.Report(unread(plan.Controller, c.who.role(), "the node pools, on which Karpenter's requests depend", kube.Pools))
	default:
		return true
	}
	return false
}

// servedClasses are all the cluster's for the policy that declares the controller, and otherwise this policy's.
func (c *controllerCheck) servedClasses() []*class {
	if c.declared.Role != "" {
		return c.classes
	}
	return c.ownClasses()
}

// sites has one entry for each version that must work. The first is the running one, if that is known.
func (c *controllerCheck) sites() []*karpenter.Site {
	var sites []*karpenter.Site
	for _, version := range c.versions {
		sites = append(sites, &karpenter.Site{
			Version: version, Partition: c.partition, Region: arn.Region(c.cluster.ARN), Account: c.account, Cluster: c.cluster.Name,
			Settings: karpenter.LeastDemanding(c.install), Caller: c.callerKeys(c.rights.role),
		})
	}
	return sites
}
