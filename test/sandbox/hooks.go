package sandbox

import (
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Hook stands between a caller and AWS. It calls next to let the call take effect.
// Hooks run side by side, on the proxy's goroutines, and may use the cluster's own clients.
type Hook func(call *Call, next func() Reply) Reply

type installedHook struct {
	pattern string
	hook    Hook
}

// Hook applies a hook to the calls whose names match a pattern, such as "*", "iam:Get*" or
// "eks:CreateAccessEntry". Earlier hooks enclose later ones.
func (c *Cloud) Hook(pattern string, hook Hook) (remove func()) {
	installed := &installedHook{pattern, hook}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hooks = append(c.hooks, installed)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.hooks = slices.DeleteFunc(c.hooks, func(h *installedHook) bool { return h == installed })
	}
}

// Times applies a hook to the first n calls only.
func Times(n int, hook Hook) Hook {
	var seen atomic.Int64
	return When(func(*Call) bool { return seen.Add(1) <= int64(n) }, hook)
}

// When applies a hook to the calls that a function picks.
func When(picks func(*Call) bool, hook Hook) Hook {
	return func(call *Call, next func() Reply) Reply {
		if picks(call) {
			return hook(call, next)
		}
		return next()
	}
}

// Before runs a function before the call takes effect.
func Before(do func(*Call)) Hook {
	return func(call *Call, next func() Reply) Reply {
		do(call)
		return next()
	}
}

// After runs a function once the call has taken effect, before the caller learns of it.
func After(do func(*Call)) Hook {
	return func(call *Call, next func() Reply) Reply {
		defer do(call)
		return next()
	}
}

// Delay makes each call take longer.
func Delay(d time.Duration) Hook {
	return Before(func(*Call) { time.Sleep(d) })
}

// Throttle refuses the call as its service does when its rate is exceeded.
func Throttle(call *Call, _ func() Reply) Reply {
	switch call.Service {
	case "ec2":
		return call.Error(http.StatusServiceUnavailable, "RequestLimitExceeded", "Request limit exceeded.")
	case "iam", "sts":
		return call.Error(http.StatusBadRequest, "Throttling", "Rate exceeded")
	case "eks":
		return call.Error(http.StatusTooManyRequests, "TooManyRequestsException", "Too Many Requests")
	}
	return call.Error(http.StatusBadRequest, "ThrottlingException", "Rate exceeded")
}

// ServerError fails the call with status 500.
func ServerError(call *Call, _ func() Reply) Reply {
	return call.Error(http.StatusInternalServerError, "InternalFailure", "An internal error has occurred.")
}

// Deny refuses the call as IAM does when no policy allows it.
func Deny(call *Call, _ func() Reply) Reply {
	return denial(call, Check{Action: call.Name(), Resource: "*"})
}

// Hang neither answers nor takes effect. It ends when the caller gives up.
func Hang(call *Call, _ func() Reply) Reply {
	<-call.gone
	return Reply{}
}

// LoseReply lets the call take effect, then closes the connection.
func LoseReply(_ *Call, next func() Reply) Reply {
	next()
	return Reply{}
}

// StaleReads makes reads lag behind writes: after each write, a read that was seen before gets its old
// answer n more times. The pattern that it is installed with must match the writes too.
func StaleReads(n int) Hook {
	var mu sync.Mutex
	answers, lag := map[string]Reply{}, map[string]int{}
	return func(call *Call, next func() Reply) Reply {
		reply := next()
		mu.Lock()
		defer mu.Unlock()
		switch read := call.fingerprint(); {
		case call.Write:
			for seen := range answers {
				lag[seen] = n
			}
		case lag[read] > 0:
			lag[read]--
			return answers[read]
		default:
			answers[read] = reply
		}
		return reply
	}
}
