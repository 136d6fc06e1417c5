// Package awsauth reads the aws-auth ConfigMap as EKS does, and adds node rows to it.
package awsauth

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/sirupsen/logrus"
	"sigs.k8s.io/aws-iam-authenticator/pkg/mapper/configmap"

	"github.com/nodejoin/nodejoin/internal/arn"
)

// The keys of the ConfigMap.
const (
	MapRoles    = "mapRoles"
	MapUsers    = "mapUsers"
	MapAccounts = "mapAccounts"
)

// The authenticator's parser logs each error that it also returns. Nothing else here uses logrus.
func init() { logrus.SetOutput(io.Discard) }

// Map is what the authenticator keeps of the ConfigMap, even when parts of it are broken.
type Map struct {
	// Problems has one element for each key that does not parse.
	Problems []Problem

	data     map[string]string
	accounts []string
	// byName holds mapUsers' rows and then mapRoles', in order, by arn.Key.
	byName map[string][]Row
	// written counts the words of mapRoles.
	written func() map[string]int
}

// Problem is a key that the authenticator cannot read, in whole or in part.
type Problem struct {
	Key    string
	Reason string
	// Kept is the number of the key's rows that still count.
	Kept int
}

func (p Problem) Error() string { return fmt.Sprintf("%s does not parse: %s", p.Key, p.Reason) }

// Parse reads the ConfigMap's data, which may be nil.
func Parse(data map[string]string) Map {
	m := Map{data: data, byName: map[string][]Row{}}
	m.written = sync.OnceValue(func() map[string]int { return countWords(data[MapRoles]) })
	for _, key := range []string{MapUsers, MapRoles, MapAccounts} {
		// One key at a time, because the parser's error does not say which key it is about.
		users, roles, accounts, err := configmap.ParseMap(map[string]string{key: data[key]})
		var rows []Row
		for i, user := range users {
			rows = append(rows, Row{Key: key, Number: i + 1, ARN: user.UserARN, Username: user.Username, Groups: user.Groups})
		}
		for i, role := range roles {
			rows = append(rows, Row{Key: key, Number: i + 1, ARN: role.RoleARN, Username: role.Username, Groups: role.Groups})
		}
		for _, row := range rows {
			name := arn.Key(strings.TrimSpace(row.ARN))
			m.byName[name] = append(m.byName[name], row)
		}
		m.accounts = append(m.accounts, accounts...)
		if err != nil {
			reason := strings.TrimSuffix(strings.TrimPrefix(err.Error(), "error parsing config map: ["), "]")
			m.Problems = append(m.Problems, Problem{Key: key, Reason: reason, Kept: len(rows) + len(accounts)})
		}
	}
	return m
}

// Lookup gives the row that decides who the role's sessions are. The role's ARN may have a path.
func (m Map) Lookup(roleARN string) (Row, bool) {
	caller := arn.WithoutPath(roleARN)
	var users []Row
	for _, row := range slices.Backward(m.byName[arn.Key(caller)]) {
		switch {
		case !strings.EqualFold(row.ARN, caller):
		case row.Key == MapRoles:
			return row, true
		case !slices.ContainsFunc(users, func(later Row) bool { return later.ARN == row.ARN }):
			users = append(users, row)
		}
	}
	if len(users) == 0 {
		return Row{}, false
	}
	// Among users whose ARNs differ only in case the authenticator picks at random, so the worst counts.
	return slices.MaxFunc(users, func(a, b Row) int { return a.distanceFromNode() - b.distanceFromNode() }), true
}

// NearMisses explains each part of the map that looks as if it decided the role's identity, and does not.
func (m Map) NearMisses(roleARN string) []string {
	caller := arn.WithoutPath(roleARN)
	winner, mapped := m.Lookup(roleARN)
	var misses []string
	for _, row := range m.byName[arn.Key(caller)] {
		switch {
		case mapped && row.Place() == winner.Place():
		case strings.EqualFold(row.ARN, caller):
			misses = append(misses, fmt.Sprintf("%s maps it as %s, but %s wins", row.Place(), row.Identity(), winner.Place()))
		case strings.Contains(row.ARN, ":instance-profile/"):
			misses = append(misses, fmt.Sprintf("%s has %s, which is an instance profile, not a role", row.Place(), row.ARN))
		case arn.Path(row.ARN) != "/" && arn.SameRole(row.ARN, caller):
			misses = append(misses, fmt.Sprintf("%s has %s, and an ARN with a path never matches", row.Place(), row.ARN))
		default:
			misses = append(misses, fmt.Sprintf("%s has %q, which is not this role's ARN", row.Place(), row.ARN))
		}
	}
	if mapped {
		return misses
	}
	if len(misses) == 0 && len(m.Problems) == 0 && m.written()[strings.ToLower(caller)] > 0 {
		misses = append(misses, "mapRoles has the ARN where it is not read: in a comment, after the list's end, or in a row that lacks its dash")
	}
	if slices.Contains(m.accounts, arn.Account(caller)) {
		misses = append(misses, "mapAccounts lets the account in, but with no groups and not as a node")
	}
	return misses
}

// NodeRoles names, in order, the roles that are mapped as nodes.
func (m Map) NodeRoles() []string {
	var names []string
	for _, rows := range m.byName {
		if last := rows[len(rows)-1]; last.IsNode() && arn.Path(last.ARN) == "/" {
			names = append(names, arn.Name(last.ARN))
		}
	}
	slices.Sort(names)
	return names
}
