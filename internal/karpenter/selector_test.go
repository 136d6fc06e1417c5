package karpenter

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nodejoin/nodejoin/internal/snapshot"
)

func TestSelectorsResolveAsEachVersionDoes(t *testing.T) {
	type tags = map[string]string
	groups := []snapshot.SecurityGroup{
		{ID: "1", Name: "nodes", Tags: tags{"k": "a", "tier": "private"}},
		{ID: "2", Name: "other", Tags: tags{"k": "b", "Name": "nodes"}},
		{ID: "3", Name: "nodes-2", Tags: tags{"k": "a,b"}},
		{ID: "4", Name: "empty", Tags: tags{"k": ""}},
		{ID: "5", Name: "star", Tags: tags{"k": "a*"}},
		{ID: "6", Name: "untagged"},
	}
	tagged := func(value string) []snapshot.Term { return []snapshot.Term{{Tags: tags{"k": value}}} }
	idAndTag := []snapshot.Term{{ID: "2", Tags: tags{"k": "a"}}}
	for name, c := range map[string]struct {
		minor int
		terms []snapshot.Term
		want  string
	}{
		"a term's tags must all match":   {37, []snapshot.Term{{Tags: tags{"k": "*", "tier": "private"}}}, "1"},
		"any term may match, once":       {37, []snapshot.Term{{ID: "2"}, {ID: "1"}, {Tags: tags{"k": "a"}}}, "12"},
		"a star asks for the key":        {37, tagged("*"), "12345"},
		"case counts":                    {37, tagged("A"), ""},
		"a prefix":                       {37, tagged("a*"), "135"},
		"a suffix":                       {37, tagged("*b"), "23"},
		"stars on both sides":            {37, tagged("*,*"), "3"},
		"texts do not overlap":           {37, tagged("a*a"), ""},
		"a question mark":                {37, tagged("a?b"), "3"},
		"an escaped star":                {37, tagged(`a\*`), "5"},
		"a dot is no wildcard":           {37, tagged(".*"), ""},
		"a comma in 0.20":                {20, tagged("a,b"), "3"},
		"a comma in 0.21":                {21, tagged("a,b"), "12"},
		"a comma and a space in 0.32":    {32, tagged("a, b"), "12"},
		"a comma in 0.33":                {33, tagged("a,b"), "3"},
		"ids and tags together, in 0.30": {30, idAndTag, ""},
		"ids alone count from 0.31":      {31, idAndTag, "2"},
		"a name is not the Name tag":     {37, []snapshot.Term{{Name: "nodes*"}}, "13"},
		"no terms":                       {37, nil, ""},
	} {
		var got strings.Builder
		for _, group := range SelectSecurityGroups(Version{0, c.minor, 0}, c.terms, groups) {
			got.WriteString(group.ID)
		}
		if got.String() != c.want {
			t.Errorf("%s: got %q, want %q", name, &got, c.want)
		}
	}
}

func BenchmarkSelect500SubnetsFor200Classes(b *testing.B) {
	var subnets []snapshot.Subnet
	for i := range 500 {
		subnets = append(subnets, snapshot.Subnet{ID: fmt.Sprint("subnet-", i), Tags: map[string]string{"Name": fmt.Sprint("demo-private-", i)}})
	}
	for _, pattern := range []string{"demo-private-7", "*private*"} {
		terms := []snapshot.Term{{Tags: map[string]string{"Name": pattern}}}
		b.Run(pattern, func(b *testing.B) {
			for b.Loop() {
				for range 200 {
					SelectSubnets(Newest, terms, subnets)
				}
			}
		})
	}
}
