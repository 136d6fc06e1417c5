package apply

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nodejoin/nodejoin/internal/arn"
	"github.com/nodejoin/nodejoin/internal/cloud"
	"github.com/nodejoin/nodejoin/internal/observe"
)

// leastAttempts are made even when earlier steps have used up the patience.
const leastAttempts = 3

// again marks a failure that another attempt, with its fresh read, should settle.
type again struct{ error }

func (a again) Unwrap() error { return a.error }

func mayPass(err error) bool {
	_, lagging := errors.AsType[again](err)
	return lagging || cloud.Transient(err)
}

// persist repeats a step while its failure may pass.
func persist(ctx context.Context, giveUp time.Time, attempt step) (wrote bool, err error) {
	for n := 1; ; n++ {
		sent, err := attempt(ctx)
		if err == nil {
			return wrote || sent, nil
		}
		// A write that got no clear answer is counted once its effect is seen.
		wrote = wrote || sent && cloud.Transient(err)
		if !mayPass(err) || n >= leastAttempts && time.Now().After(giveUp) || !Pause(ctx, n) {
			return false, errors.New(cloud.Explain(err))
		}
	}
}

// Pause backs off after the nth attempt. It reports false if the context ended first.
func Pause(ctx context.Context, n int) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(cloud.Backoff(n)):
		return true
	}
}

// whileNew has a step tried again when AWS does not yet know a role or profile made in this run.
func (r *run) whileNew(err error, refs ...string) error {
	code := cloud.ErrorCode(err)
	unknownToAWS := observe.IsAbsent(err) || code == cloud.IAMNotFound || code == "InvalidParameterException" || code == "InvalidParameterValue"
	if unknownToAWS && slices.ContainsFunc(refs, func(ref string) bool { return r.created[arn.Key(ref)] }) {
		return again{err}
	}
	return err
}

// unlessExists counts losing a race to create something as success.
func unlessExists(err error) (sent bool, _ error) {
	if code := cloud.ErrorCode(err); code == cloud.IAMExists || code == cloud.EKSExists {
		return false, nil
	}
	return true, err
}
