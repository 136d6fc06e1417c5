// Package oracle asks an IAM evaluator that shares nothing with nodejoin's.
// That evaluator, @cloud-copilot/iam-simulate, is under the AGPL: it runs as a
// separate program, and only in tests.
package oracle

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

//go:embed oracle.cjs
var script string

// The decisions, as the outside evaluator spells them. A request outside a boundary is ImplicitlyDenied.
const (
	Allowed          = "Allowed"
	ImplicitlyDenied = "ImplicitlyDenied"
	ExplicitlyDenied = "ExplicitlyDenied"
)

// Question is one action on one resource. Documents are plain JSON.
type Question struct {
	Principal        string // a role's ARN
	Action, Resource string
	Context          map[string][]string // a key that is left out is absent
	Policies         []string
	Boundary         string
	ResourcePolicy   string
	// Unchecked skips the comparison with AWS's Service Authorization Reference,
	// which refuses an unknown action or a resource of the wrong type.
	Unchecked bool
}

// Answer is the outside evaluator's decision.
type Answer struct {
	Decision string
	// IgnoredKeys are context keys that AWS does not supply for this action and resource.
	IgnoredKeys []string
}

// Oracle is one running evaluator. It is safe for concurrent use.
type Oracle struct {
	mu      sync.Mutex
	process *exec.Cmd
	input   io.WriteCloser
	replies *json.Decoder
}

// Start runs the evaluator from the .tools folder of the checkout that holds the working directory.
func Start() (*Oracle, error) {
	tools, err := findTools()
	if err != nil {
		return nil, err
	}
	process := exec.Command(filepath.Join(tools, "env", "bin", "node"), "--eval", script)
	process.Dir = filepath.Join(tools, "oracle")
	process.Stderr = os.Stderr
	input, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := process.Start(); err != nil {
		return nil, fmt.Errorf("starting the outside IAM evaluator (`make test` installs it): %w", err)
	}
	return &Oracle{process: process, input: input, replies: json.NewDecoder(output)}, nil
}

// Ask evaluates one question.
func (o *Oracle) Ask(question Question) (Answer, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	var reply struct {
		Answer
		Error string
	}
	err := json.NewEncoder(o.input).Encode(question)
	if err == nil {
		err = o.replies.Decode(&reply)
	}
	if err != nil {
		return Answer{}, fmt.Errorf("the outside IAM evaluator has stopped: %w", err)
	}
	if reply.Error != "" {
		return Answer{}, fmt.Errorf("the outside IAM evaluator refuses %s on %s: %s", question.Action, question.Resource, reply.Error)
	}
	return reply.Answer, nil
}

// Close ends the evaluator, which also ends by itself when its parent dies.
func (o *Oracle) Close() error { return errors.Join(o.input.Close(), o.process.Wait()) }

func findTools() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		tools := filepath.Join(dir, ".tools")
		if _, err := os.Stat(filepath.Join(tools, "oracle", "node_modules")); err == nil {
			return tools, nil
		}
	}
	return "", errors.New("the outside IAM evaluator is not in .tools/oracle: `make test` installs it")
}
