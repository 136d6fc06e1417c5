package controllers

import (
	"sync"
	"time"
)

// debouncer turns a burst of calls into one: it fires when none has come for quiet, or at the
// latest patience after the first.
type debouncer struct {
	quiet, patience time.Duration
	fire            func()

	mu       sync.Mutex
	timer    *time.Timer
	deadline time.Time
}

func (d *debouncer) touch() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.timer == nil || !d.timer.Stop() {
		d.deadline = time.Now().Add(d.patience)
	}
	d.timer = time.AfterFunc(min(d.quiet, time.Until(d.deadline)), d.fire)
}
