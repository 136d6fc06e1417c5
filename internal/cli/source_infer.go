package cli

import (
	"context"
	"errors"

	"github.com/nodejoin/nodejoin/internal/engine"
	"github.com/nodejoin/nodejoin/internal/karpenter"
)

func (r *run) inferredInputs(context.Context, string, karpenter.Objects) ([]engine.Input, error) {
	return nil, errors.New("this build cannot infer a policy; give one with -f")
}
