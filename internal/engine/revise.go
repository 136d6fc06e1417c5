package engine

import "context"

// Revise plans another policy for the cluster of a result that was just made, from its AWS reads.
// It makes only the calls that the new policy adds.
func (e *Engine) Revise(ctx context.Context, in Input, previous Result) Result {
	return e.check(ctx, in, previous.fresh)
}
