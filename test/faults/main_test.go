// Package faults runs the built binary while AWS, the API server and other writers misbehave.
package faults

import (
	"testing"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

func TestMain(m *testing.M) { sandbox.Main(m) }
