// Package sandbox stands in for an AWS account and its EKS clusters, on loopback.
//
// A test package calls Main from its TestMain. Each test then calls New for a sound cluster of its own,
// breaks it through the cluster's clients, and runs the built nodejoin binary against it. Behind that
// are a real etcd and kube-apiserver, moto, and a proxy that supplies what moto lacks.
package sandbox

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// T is the part of testing.TB that the sandbox uses, so that the demo can use it too.
type T interface {
	Helper()
	Logf(format string, args ...any)
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
	Cleanup(func())
	TempDir() string
	Context() context.Context
}

// patience bounds every wait. It is generous because a busy machine is no reason to fail.
const patience = 4 * time.Minute

// windDown is the time that a failed test gets to report and clean up.
const windDown = 15 * time.Second

var shutdown struct {
	sync.Mutex
	steps []func()
}

func atShutdown(step func()) {
	shutdown.Lock()
	defer shutdown.Unlock()
	shutdown.steps = append(shutdown.steps, step)
}

// Main runs a package's tests, stops the servers that they started, and exits.
func Main(m interface{ Run() int }) {
	log.SetLogger(logr.Discard())
	code := m.Run()
	shutdown.Lock()
	for i := len(shutdown.steps) - 1; i >= 0; i-- {
		shutdown.steps[i]()
	}
	os.Exit(code)
}

// Eventually fails the test unless condition returns nil before a generous deadline.
func Eventually(t T, what string, condition func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	// Giving up before `go test` does leaves a reason, in place of a stack dump.
	if test, ok := t.(interface{ Deadline() (time.Time, bool) }); ok {
		if end, set := test.Deadline(); set && time.Until(end) < patience+windDown {
			deadline = end.Add(-windDown)
		}
	}
	if err := poll(deadline, condition); err != nil {
		t.Fatalf("gave up waiting until %s: %v", what, err)
	}
}

func poll(deadline time.Time, condition func() error) error {
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 300*time.Millisecond) {
		err := condition()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}

// Must unwraps the result of a set-up call: sandbox.Must(c.EC2.CreateVpc(ctx, in))(t).
func Must[V any](value V, err error) func(T) V {
	return func(t T) V {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("sandbox: %v", err)
	}
}
