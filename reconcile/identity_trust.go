package reconcile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/internal/arn"
	"github.com/nodejoin/nodejoin/internal/iampolicy"
	"github.com/nodejoin/nodejoin/internal/karpenter"
	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// admission is what STS asks of a trust policy, and the statement that would answer it.
type admission struct {
	source    credentialSource
	caller    iampolicy.Principal
	context   iampolicy.Context
	statement iampolicy.Statement
}

// irsaAdmission has every key absent but AWS's own and the token's, so that a misspelt one fails as it does in STS.
func (c *controllerCheck) irsaAdmission() admission {
	issuer, subject := c.issuerHost(), "system:serviceaccount:"+strings.Replace(c.who.serviceAccount, "/", ":", 1)
	return admission{
		source: viaIRSA, caller: iampolicy.Principal{Federated: c.oidcProviderARN()},
		context: iampolicy.Context{
			iampolicy.Is(issuer+":sub", subject), iampolicy.Is(issuer+":aud", stsAudience), iampolicy.Unknown(issuer + ":oaud"),
			iampolicy.Unknown(issuer + ":amr"), iampolicy.Unknown("aws:*"), iampolicy.Unknown("sts:*"), iampolicy.Absent("*"),
		},
		statement: iampolicy.Statement{
			Sid: "NodejoinIRSA", Principal: map[string]iampolicy.List{"Federated": {c.oidcProviderARN()}},
			Action:    iampolicy.List{"sts:AssumeRoleWithWebIdentity"},
			Condition: iampolicy.Condition{"StringEquals": {issuer + ":sub": {subject}, issuer + ":aud": {stsAudience}}},
		},
	}
}

func (c *controllerCheck) podIdentityAdmission() admission {
	const service = "pods.eks.amazonaws.com"
	a := admission{
		source: viaPodIdentity, caller: iampolicy.Principal{Service: service},
		context: iampolicy.Context{iampolicy.Is("aws:SourceArn", c.cluster.ARN), iampolicy.Is("aws:SourceAccount", c.account), iampolicy.Absent("aws:RequestTag/*")},
		statement: iampolicy.Statement{
			Sid: "NodejoinPodIdentity", Principal: map[string]iampolicy.List{"Service": {service}}, Action: c.assumeActions(),
			Condition: iampolicy.Condition{"ArnEquals": {"aws:SourceArn": {c.cluster.ARN}}},
		},
	}
	tags := c.podIdentityTags()
	for key, value := range tags {
		a.context = append(a.context, iampolicy.Is("aws:RequestTag/"+key, value))
	}
	if tags != nil {
		a.statement.Condition["StringEquals"] = map[string]iampolicy.List{
			"aws:RequestTag/kubernetes-namespace":       {tags["kubernetes-namespace"]},
			"aws:RequestTag/kubernetes-service-account": {tags["kubernetes-service-account"]},
		}
	}
	return a
}

func (c *controllerCheck) assumeActions() iampolicy.List {
	if c.who.source == viaIRSA || c.who.association.DisableSessionTags {
		return iampolicy.List{"sts:AssumeRole"}
	}
	return iampolicy.List{"sts:AssumeRole", "sts:TagSession"}
}

// podIdentityTags are those that EKS puts on the session, and that pass on to the roles after it.
func (c *controllerCheck) podIdentityTags() map[string]string {
	if c.who.association.DisableSessionTags {
		return nil
	}
	namespace, name, _ := strings.Cut(c.who.serviceAccount, "/")
	return map[string]string{
		"eks-cluster-arn": c.cluster.ARN, "eks-cluster-name": c.cluster.Name, "kubernetes-namespace": namespace,
		"kubernetes-service-account": name, "kubernetes-pod-name": iampolicy.AnyName, "kubernetes-pod-uid": iampolicy.AnyName,
	}
}

func (c *controllerCheck) callerKeys(role snapshot.Role) iampolicy.Context {
	tags := map[string]string{}
	maps.Copy(tags, role.Tags)
	if c.who.source == viaPodIdentity {
		maps.Copy(tags, c.podIdentityTags())
	}
	return karpenter.CallerKeys(role.ARN, tags)
}

func (a admission) judge(role snapshot.Role) (action string, result iampolicy.Result, err error) {
	trust, err := iampolicy.Parse("the trust policy", role.Trust)
	if err != nil {
		return "", result, err
	}
	action, result = worstOf(a.statement.Action, func(action string) iampolicy.Result {
		return trust.Admits(a.caller, iampolicy.Request{Action: action, Resource: role.ARN, Context: a.context})
	})
	return action, result, nil
}

// worstOf prefers a Deny, which no statement mends, then another refusal, then a doubt.
func worstOf(actions []string, evaluate func(string) iampolicy.Result) (worst string, result iampolicy.Result) {
	order := []iampolicy.Decision{iampolicy.Allowed, iampolicy.CannotTell, iampolicy.ImplicitlyDenied, iampolicy.OutsideBoundary, iampolicy.ExplicitlyDenied}
	for _, action := range actions {
		if next := evaluate(action); worst == "" || slices.Index(order, next.Decision) > slices.Index(order, result.Decision) {
			worst, result = action, next
		}
	}
	return worst, result
}

func (c *controllerCheck) checkAdmission(role snapshot.Role, a admission) {
	action, result, err := a.judge(role)
	if err != nil {
		c.reportUnparsed(role, err)
		return
	}
	finding, refused := c.distrust(role, fmt.Sprintf("%s through %s", c.who.serviceAccount, a.source), action, result)
	if !refused {
		return
	}
	if result.Decision == iampolicy.ImplicitlyDenied {
		finding.Fix, finding.Snippet = "Add this statement to the role's trust policy.", a.statement.Indent()
		if c.grantable && arn.SameRole(role.ARN, c.who.role()) {
			if c.allows(v1alpha1.EditTrust) {
				c.proposeControllerTrust(role, a)
				finding.Fix = "A repair appends this statement to the role's trust policy."
			} else {
				finding.Fix = "Add this statement to the role's trust policy, or list EditTrust in spec.allow and repair."
			}
		}
	}
	c.out.Report(finding)
}

func (c *controllerCheck) proposeControllerTrust(role snapshot.Role, a admission) {
	c.out.Propose(plan.Change{
		Concern: plan.Controller, Subject: role.ARN,
		Summary: fmt.Sprintf("Let %s assume %s through %s", c.who.serviceAccount, role.Name, a.source),
		Diff:    statementDiff(a.statement),
		Write:   plan.EditTrust{RoleARN: role.ARN, Additions: iampolicy.Render(a.statement)},
	})
}

// distrust is the finding for a refusal. It reports a doubt itself.
func (c *controllerCheck) distrust(role snapshot.Role, caller, action string, result iampolicy.Result) (plan.Finding, bool) {
	if result.Decision == iampolicy.CannotTell {
		c.reportUncertainIdentity(role.ARN, fmt.Sprintf("Whether the role %s admits %s cannot be proved: %s.", role.Name, caller, result))
	}
	return plan.Finding{
		Code: plan.ControllerNotTrusted, Subject: role.ARN, AllClasses: true,
		Message:  fmt.Sprintf("Karpenter gets no credentials: the role %s does not admit %s.", role.Name, caller),
		Evidence: []string{fmt.Sprintf("%s: %s", action, result)},
		Fix:      "Narrow the Deny, or widen the boundary, in the tool that owns it.",
	}, result.Decision.Denied()
}
