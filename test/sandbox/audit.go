package sandbox

import (
	"encoding/json"
	"io"
	"math"
	"os"
	"slices"
	"strings"
)

// Request is one request to the API server by anyone but the sandbox itself, whether or not it was allowed.
type Request struct {
	User, Verb, URI           string
	Resource, Namespace, Name string // Resource includes the subresource: "nodejoinpolicies/status"
}

func (r Request) String() string { return r.Verb + " " + r.URI }

func (r Request) isWrite() bool {
	return slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, r.Verb) &&
		!strings.HasSuffix(r.Resource, "reviews") && !strings.Contains(r.URI, "dryRun=")
}

// Requests returns the API server's audit log.
func (k *Kube) Requests() (requests []Request) {
	k.t.Helper()
	log, err := os.Open(k.server.file("audit.log"))
	check(k.t, err)
	defer log.Close()
	from := k.auditOffset.Load()
	for decoder := json.NewDecoder(io.NewSectionReader(log, from, math.MaxInt64-from)); ; {
		var event struct {
			Verb, RequestURI string
			User             struct{ Username string }
			ObjectRef        struct{ Resource, Subresource, Namespace, Name string }
		}
		if decoder.Decode(&event) != nil {
			return requests
		}
		object := event.ObjectRef
		requests = append(requests, Request{
			User: event.User.Username, Verb: event.Verb, URI: event.RequestURI,
			Resource: strings.TrimSuffix(object.Resource+"/"+object.Subresource, "/"), Namespace: object.Namespace, Name: object.Name,
		})
	}
}

// Writes returns the requests that tried to change something.
func (k *Kube) Writes() []Request {
	k.t.Helper()
	return slices.DeleteFunc(k.Requests(), func(r Request) bool { return !r.isWrite() })
}

// ResetRequests forgets the requests so far.
func (k *Kube) ResetRequests() {
	k.t.Helper()
	k.auditOffset.Store(Must(os.Stat(k.server.file("audit.log")))(k.t).Size())
}
