package sandbox

import "net/http"

// ReplayReads answers a repeated read from memory, so that moto's speed does not hide the caller's.
// Run the program once to fill the memory. Any write empties it, so answers stay true.
func (c *Cloud) ReplayReads() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.replayed = map[string]Reply{}
}

func (c *Cloud) answer(call *Call) Reply {
	if call.Write {
		defer c.changed()
		return c.dispatch(call)
	}
	if call.Action == "ReceiveMessage" {
		return c.dispatch(call)
	}
	return c.replay(call.fingerprint(), func() Reply { return c.dispatch(call) })
}

func (c *Cloud) replay(read string, ask func() Reply) Reply {
	c.mu.Lock()
	reply, known := c.replayed[read]
	writesBefore := c.writes
	c.mu.Unlock()
	if known {
		return reply
	}
	reply = ask()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.replayed != nil && c.writes == writesBefore && reply.Status < http.StatusInternalServerError {
		c.replayed[read] = reply
	}
	return reply
}

func (c *Cloud) changed() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.writes++
	clear(c.replayed)
}
