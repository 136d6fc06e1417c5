// Package manifest reads policies, node classes and pools from files, as kubectl would.
package manifest

import (
	"errors"
	"fmt"
	"io"

	"github.com/nodejoin/nodejoin/apis/v1alpha1"
	"github.com/nodejoin/nodejoin/internal/karpenter"
)

// The limits on what one command reads.
const (
	MaxFileSize  = 16 << 20
	MaxTotalSize = 256 << 20
	MaxFiles     = 20_000
	MaxPolicies  = 1_000
	// MaxStandIns counts node classes and pools.
	MaxStandIns = 5_000
)

// maxErrors keeps a folder of bad files from burying the first of them.
const maxErrors = 20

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
	// StandIns holds all the classes and pools if there is no policy to give them to.
	StandIns karpenter.Objects
	// Notes tell of objects that were left out.
	Notes []string
}

// Policy is a valid policy with its defaults, and the file that it came from.
type Policy struct {
	*v1alpha1.NodeJoinPolicy
	File string
	// StandIns are the classes and pools among the files that belong to the policy's cluster.
	StandIns karpenter.Objects
}

// Load reads the files, and reports the faults of all of them at once.
func Load(options Options) (Set, error) {
	files, notes, err := list(options)
	if err != nil {
		return Set{}, err
	}
	var found collection
	var errs []error
	total := 0
	for _, f := range files {
		text, err := f.read(options.Stdin)
		if total += len(text); total > MaxTotalSize {
			return Set{}, fmt.Errorf("the files hold more than the limit of %d MiB; name fewer folders", MaxTotalSize>>20)
		}
		if err == nil {
			err = found.addFile(f, text)
		}
		if err != nil {
			errs = append(errs, err)
		}
		if len(errs) == maxErrors || found.full() != nil {
			break
		}
	}
	if err := errors.Join(errs...); err != nil {
		return Set{}, err
	}
	set, err := found.assign()
	set.Notes = append(notes, set.Notes...)
	return set, err
}
