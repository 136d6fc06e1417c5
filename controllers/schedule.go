package controllers

import (
	"math/rand/v2"
	"time"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
)

const (
	defaultInterval = 5 * time.Minute
	firstRetry      = 5 * time.Second
)

// schedule says when AWS is read next. The zero value is due.
type schedule struct {
	due time.Time
	// retries counts the incomplete passes since the last complete one.
	retries int
}

// afterCheck counts from the start of the check, so that a slow one does not stretch the interval.
func (s *schedule) afterCheck(started, ended time.Time, interval time.Duration, retry bool) {
	s.due = started.Add(jitter(interval))
	if !retry {
		s.retries = 0
		return
	}
	s.retryAfter(ended, interval)
}

// afterEvent can bring the next check forward, and never postpones it.
func (s *schedule) afterEvent(ended time.Time, interval time.Duration, retry bool) {
	if retry && s.retries == 0 {
		s.retryAfter(ended, interval)
	}
}

func (s *schedule) retryAfter(ended time.Time, interval time.Duration) {
	s.noLaterThan(ended.Add(jitter(doubled(firstRetry, s.retries, interval))))
	s.retries++
}

func (s *schedule) noLaterThan(t time.Time) {
	if t.Before(s.due) {
		s.due = t
	}
}

// jitter only shortens, because the interval is the longest wait that was promised.
func jitter(d time.Duration) time.Duration { return d - rand.N(d/10+1) }

func doubled(d time.Duration, times int, limit time.Duration) time.Duration {
	return min(d<<min(times, 20), limit)
}

func intervalOf(policy *v1alpha1.NodeJoinPolicy) time.Duration {
	if policy.Spec.Interval == nil {
		return defaultInterval
	}
	return policy.Spec.Interval.Duration
}
