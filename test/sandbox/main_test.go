package sandbox_test

import (
	"errors"
	"testing"

	"github.com/aws/smithy-go"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

func TestMain(m *testing.M) { sandbox.Main(m) }

func wantCode(t *testing.T, err error, code string) {
	t.Helper()
	if refusal, ok := errors.AsType[smithy.APIError](err); !ok || refusal.ErrorCode() != code {
		t.Errorf("want %s, got %v", code, err)
	}
}
