// Package manifest reads policies, node classes and pools from files, as kubectl would.
package manifest

import (
	"errors"
	"io"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
)

// Options says what to read.
type Options struct {
	// Paths are files, folders, or "-" for Stdin.
	Paths     []string
	Recursive bool
	Stdin     io.Reader
}

// Set is what the files hold.
type Set struct {
	Policies []Policy
}

// Policy is a valid policy with its defaults, and the file that it came from.
type Policy struct {
	*v1alpha1.NodeJoinPolicy
	File string
}

// Load reads the files.
func Load(Options) (Set, error) { return Set{}, errors.New("files cannot be read yet") }
