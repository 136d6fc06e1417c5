package awsauth

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/nodejoin/nodejoin/internal/arn"
)

// NodeUsername makes an instance's session the user that its kubelet must be.
const NodeUsername = "system:node:{{EC2PrivateDNSName}}"

// SessionUsername suits only a node that is named after its instance's id.
const SessionUsername = "system:node:{{SessionName}}"

// The groups that EKS documents for nodes.
const (
	GroupBootstrappers = "system:bootstrappers"
	GroupNodes         = "system:nodes"
	GroupWindows       = "eks:kube-proxy-windows"
)

// Row is one mapping.
type Row struct {
	// Key is MapRoles or MapUsers. Number counts that key's rows that parse, from 1.
	Key    string
	Number int

	ARN      string
	Username string
	Groups   []string
}

// NodeRow is the row that lets a role's nodes in.
func NodeRow(roleARN string, windows bool) Row {
	row := Row{Key: MapRoles, ARN: arn.WithoutPath(roleARN), Username: NodeUsername, Groups: []string{GroupBootstrappers, GroupNodes}}
	if windows {
		row.Groups = append(row.Groups, GroupWindows)
	}
	return row
}

// IsNode reports whether the row gives a node's username. It may still lack groups.
func (r Row) IsNode() bool { return r.Username == NodeUsername }

// MissingGroups are those that a node needs and the row lacks.
func (r Row) MissingGroups(windows bool) []string {
	return without(NodeRow("", windows).Groups, r.Groups)
}

// ExtraGroups are those that the row has and a node does not need.
func (r Row) ExtraGroups(windows bool) []string {
	return without(r.Groups, NodeRow("", windows).Groups)
}

func without(groups, others []string) []string {
	return slices.DeleteFunc(slices.Clone(groups), func(group string) bool { return slices.Contains(others, group) })
}

func (r Row) distanceFromNode() int {
	const notANode = 100 // more than any count of missing groups
	if !r.IsNode() {
		return notANode
	}
	return 2*len(r.MissingGroups(false)) + len(r.MissingGroups(true))
}

// Place says where the row is.
func (r Row) Place() string { return fmt.Sprintf("row %d of %s", r.Number, r.Key) }

// Identity says who the row makes its role.
func (r Row) Identity() string {
	if len(r.Groups) == 0 {
		return fmt.Sprintf("user %q with no groups", r.Username)
	}
	return fmt.Sprintf("user %q in %s", r.Username, strings.Join(r.Groups, ", "))
}

// Lines is the row as an item of a YAML block list.
func (r Row) Lines() []string {
	field := "rolearn"
	if r.Key == MapUsers {
		field = "userarn"
	}
	lines := []string{"- " + field + ": " + scalar(r.ARN), "  username: " + scalar(r.Username), "  groups:"}
	for _, group := range r.Groups {
		lines = append(lines, "    - "+scalar(group))
	}
	return lines
}

// inline is the row as JSON, which suits a YAML flow list too.
func (r Row) inline() string {
	return fmt.Sprintf(`{"rolearn": %s, "username": %s, "groups": [%s]}`, quoted(r.ARN), quoted(r.Username), quotedList(r.Groups))
}

var safeUnquoted = regexp.MustCompile(`^(arn|system|eks):[\w:{}/+=,.@-]*[\w}]$`)

func scalar(text string) string {
	if safeUnquoted.MatchString(text) {
		return text
	}
	return quoted(text)
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text) // Strings always encode.
	return string(encoded)
}

func quotedList(texts []string) string {
	items := make([]string, len(texts))
	for i, text := range texts {
		items[i] = quoted(text)
	}
	return strings.Join(items, ", ")
}
