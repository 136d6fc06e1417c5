// Package kube connects to the API server of a declared EKS cluster, and to no other.
package kube

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/nodejoin/nodejoin/internal/snapshot"
)

const defaultRequestTimeout = 30 * time.Second

// Client talks to one API server.
type Client struct {
	// Config has a deadline for each request, so it does not suit watches.
	Config *rest.Config
	// Dynamic and Discovery refuse to send anything but a GET.
	Dynamic   dynamic.Interface
	Discovery *discovery.DiscoveryClient
	// Claims, if set, serves the claims from a cache. It returns false while it cannot.
	Claims func(context.Context) (snapshot.Read[[]snapshot.NodeClaim], bool)

	http *http.Client
}

// New makes no request.
func New(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.Timeout = cmp.Or(config.Timeout, defaultRequestTimeout)
	config.QPS = -1 // The API server's own flow control is the limit.
	config.WarningHandler, config.WarningHandlerWithContext = nil, rest.NoWarnings{}
	// The agent's first word becomes the field manager of what is written.
	config.UserAgent = "nodejoin"

	full, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	reading := &http.Client{Transport: onlyGets{cmp.Or(full.Transport, http.DefaultTransport)}, Timeout: config.Timeout}
	c := &Client{Config: config, http: full}
	if c.Dynamic, err = dynamic.NewForConfigAndClient(config, reading); err != nil {
		return nil, err
	}
	if c.Discovery, err = discovery.NewDiscoveryClientForConfigAndClient(config, reading); err != nil {
		return nil, err
	}
	return c, nil
}

// Writer is for apply alone.
func (c *Client) Writer() (dynamic.Interface, error) {
	return dynamic.NewForConfigAndClient(c.Config, c.http)
}

type onlyGets struct{ next http.RoundTripper }

func (t onlyGets) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodGet {
		return nil, fmt.Errorf("a %s was tried through the client for reading", r.Method)
	}
	return t.next.RoundTrip(r)
}
