// Package crd embeds the CustomResourceDefinition, so that commands apply the same rules as the API server.
package crd

import _ "embed"

// YAML is the NodeJoinPolicy CustomResourceDefinition.
//
//go:embed bases/nodejoin.io_nodejoinpolicies.yaml
var YAML []byte
