package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/nodejoin/nodejoin/internal/apply"
	"github.com/nodejoin/nodejoin/internal/karpenter"
	"github.com/nodejoin/nodejoin/internal/plan"
	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// nudgeKarpenter has the mended classes validated again. It is a courtesy, so a failure is only advice.
func (e *Engine) nudgeKarpenter(ctx context.Context, before plan.Plan, outcome *Outcome) {
	classes := mendedClasses(before, *outcome)
	if len(classes) == 0 {
		return
	}
	if install := outcome.After.Snapshot.Kubernetes.Karpenter.Value; keepsFailedValidation(install, classes) {
		outcome.Advice = append(outcome.Advice, fmt.Sprintf(
			"Karpenter %s keeps a failed validation for about 10 minutes, and only a restart ends that sooner: `%s`",
			install.Version, karpenter.RestartCommand(install)))
	}
	if gate := e.options.Gate; gate != nil && !slices.Contains(gate.Writes, plan.PermitRecheck) {
		outcome.Advice = append(outcome.Advice, "Karpenter may keep a failed validation for many minutes; --allow-writes=recheck would have it check again at once.")
		return
	}
	for _, class := range classes {
		if err := apply.Recheck(ctx, outcome.After.kube, class); err != nil {
			outcome.Advice = append(outcome.Advice, fmt.Sprintf("Karpenter may keep its failed validation of %s for many minutes, since the class could not be annotated: %v", class.Ref, err))
			return
		}
		outcome.Rechecked = append(outcome.Rechecked, class.String())
	}
}

// mendedClasses are those that a confirmed write bears on, and that Karpenter does not call ready.
func mendedClasses(before plan.Plan, outcome Outcome) []snapshot.NodeClass {
	absent, mended := keys(outcome.Absent), map[plan.Concern]bool{}
	for _, write := range outcome.Writes {
		// Karpenter never looks at access entries or aws-auth.
		if write.Wrote && !absent[write.Change.Key()] && write.Change.Concern != plan.Access {
			mended[write.Change.Concern] = true
		}
	}
	var classes []snapshot.NodeClass
	for _, class := range outcome.After.Snapshot.Kubernetes.Classes.Value {
		affected := slices.ContainsFunc(before.Findings, func(f plan.Finding) bool { return mended[f.Concern] && f.Affects(class.String()) })
		if affected && !hasCondition(class, "Ready", "True") && class.Kind == snapshot.KindEC2NodeClass && !class.Proposed {
			classes = append(classes, class)
		}
	}
	return classes
}

// keepsFailedValidation is true from 1.3, which began to cache validations, until 1.7 put the
// class's annotations into the cache's key.
func keepsFailedValidation(install snapshot.Install, classes []snapshot.NodeClass) bool {
	version, err := karpenter.ParseVersion(install.Version)
	return err == nil && version.AtLeast(1, 3) && !version.AtLeast(1, 7) &&
		slices.ContainsFunc(classes, func(class snapshot.NodeClass) bool { return hasCondition(class, "ValidationSucceeded", "False") })
}

func hasCondition(class snapshot.NodeClass, kind, status string) bool {
	return slices.ContainsFunc(class.Status.Conditions, func(c snapshot.Condition) bool { return c.Type == kind && c.Status == status })
}
