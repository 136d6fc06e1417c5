package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

// script uses the sandbox outside `go test`.
type script func(sandbox.T)

// Run returns the exit code.
func (s script) Run() int {
	t, done := &run{}, make(chan struct{})
	go func() {
		defer close(done)
		s(t)
	}()
	<-done
	for _, cleanup := range slices.Backward(t.cleanups) {
		cleanup()
	}
	if t.failed.Load() {
		return 1
	}
	return 0
}

// run is the sandbox.T of a script.
type run struct {
	failed   atomic.Bool
	cleanups []func()
}

func (*run) Helper()                  {}
func (*run) Context() context.Context { return context.Background() }
func (r *run) Cleanup(cleanup func()) { r.cleanups = append(r.cleanups, cleanup) }

func (*run) Logf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

func (r *run) Errorf(format string, args ...any) {
	r.failed.Store(true)
	r.Logf("The demo failed: "+format, args...)
}

func (r *run) Fatalf(format string, args ...any) {
	r.Errorf(format, args...)
	runtime.Goexit()
}

func (r *run) TempDir() string {
	dir := sandbox.Must(os.MkdirTemp("", "nodejoin-demo-"))(r)
	r.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
