package engine

import (
	"context"
	"slices"
	"time"

	"github.com/nodejoin/nodejoin/internal/apply"
	"github.com/nodejoin/nodejoin/internal/plan"
)

// planLifetime is how long a plan is acted on without another look. A prompt can wait for hours.
const planLifetime = 10 * time.Second

// Outcome is what a repair did.
type Outcome struct {
	Writes []apply.Outcome
	// Absent holds the changes whose effect was not seen afterwards, whatever their write answered.
	Absent []plan.Change
	// Rechecked holds the classes, as Kind/name, that Karpenter was asked to validate again.
	Rechecked []string
	// Advice says what is left to do before Karpenter notices the repair.
	Advice []string
	After  Result
}

// Repair makes the plan's applicable changes, and no others, then looks until their effects show.
func (e *Engine) Repair(ctx context.Context, planned Result) Outcome {
	approved := planned.Plan.Applicable()
	if len(approved) == 0 {
		return Outcome{After: planned}
	}
	current := planned
	if time.Since(planned.Snapshot.TakenAt) > planLifetime {
		current = e.check(ctx, planned.Input, renewed(planned.fresh, concernsOf(approved)))
	}
	changes := stillDue(approved, current.Plan)

	outcome := Outcome{Writes: apply.Changes(ctx, apply.Target{
		Cluster: current.Snapshot.Cluster.Value, AWS: current.aws, Kube: current.kube, Patience: e.options.ConfirmTimeout,
		Starting: func(c plan.Change) { e.options.Progress(c.Summary) },
	}, changes)}
	e.confirm(ctx, planned, &outcome)
	e.nudgeKarpenter(ctx, planned.Plan, &outcome)
	return outcome
}

// stillDue are the approved changes that the current plan has too, and that need no change beyond those.
func stillDue(approved []plan.Change, current plan.Plan) []plan.Change {
	needed, allowed := keys(current.Applicable()), keys(approved)
	unapproved := slices.DeleteFunc(slices.Clone(current.Changes), func(c plan.Change) bool { return allowed[c.Key()] })
	return slices.DeleteFunc(slices.Clone(approved), func(c plan.Change) bool { return !needed[c.Key()] || slices.ContainsFunc(unapproved, c.DependsOn) })
}

// confirm looks again until every write that was accepted shows, or time is up.
func (e *Engine) confirm(ctx context.Context, planned Result, outcome *Outcome) {
	e.options.Progress("Confirming the changes to " + planned.Plan.Cluster)
	approved := planned.Plan.Applicable()
	accepted := map[string]bool{}
	for _, write := range outcome.Writes {
		// Kubernetes' reads do not lag: a row that is absent has been undone, and waiting keeps nodes out.
		_, row := write.Change.Write.(plan.MapNodeRole)
		accepted[write.Change.Key()] = write.Err == nil && !row
	}
	deadline := time.Now().Add(e.options.ConfirmTimeout)
	for look := 1; ; look++ {
		outcome.After = e.check(ctx, planned.Input, renewed(planned.fresh, concernsOf(approved)))
		outcome.Absent = unconfirmed(planned.Plan, outcome.After.Plan)
		blind := outcome.After.Plan.Count(plan.Unknown) > planned.Plan.Count(plan.Unknown)
		awaited := slices.ContainsFunc(outcome.Absent, func(c plan.Change) bool { return blind || accepted[c.Key()] })
		// Each look costs a pass of reads, so the waits start at about half a second.
		if !awaited || time.Now().After(deadline) || !apply.Pause(ctx, look+2) {
			return
		}
	}
}

// unconfirmed lists the applicable changes whose effect the later plan does not prove. A change
// also drops out of a plan when a read fails, and that proves nothing.
func unconfirmed(before, after plan.Plan) []plan.Change {
	type target struct {
		action  plan.Action
		subject string
	}
	planned, pending := keys(before.Changes), keys(after.Changes)
	// What is left of a change that took effect in part has another key.
	remainder := map[target]bool{}
	for _, c := range after.Changes {
		if !planned[c.Key()] {
			remainder[target{c.Action, c.Subject}] = true
			if _, ok := c.Write.(plan.CreateAccessEntry); ok {
				remainder[target{plan.ReplaceAccessEntry{}.Action(), c.Subject}] = true
			}
		}
	}
	blind := map[plan.Concern]bool{}
	for _, f := range after.Findings {
		if f.Severity == plan.Unknown && !reports(before, f) {
			blind[f.Concern] = true
		}
	}
	// Any concern's checks can hang on a read that is reported under one of these.
	allBlind := after.ClusterARN == "" || blind[plan.Cluster] || blind[plan.NodeRole]
	return slices.DeleteFunc(before.Applicable(), func(c plan.Change) bool {
		return !pending[c.Key()] && !remainder[target{c.Action, c.Subject}] && !blind[c.Concern] && !allBlind
	})
}

func keys(changes []plan.Change) map[string]bool {
	set := map[string]bool{}
	for _, c := range changes {
		set[c.Key()] = true
	}
	return set
}
