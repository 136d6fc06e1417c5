package iampolicy

import (
	"slices"
	"strings"
)

const arnFields = 6

// matchARN compares the six fields of an ARN one by one, as the Arn operators do.
func (p pattern) matchARN(arn string) truth {
	result := yes
	for range arnFields - 1 {
		colon := slices.Index(p, ':')
		field, rest, found := strings.Cut(arn, ":")
		if colon < 0 || !found {
			return no
		}
		if result = min(result, p[:colon].match(field)); result == no {
			return no
		}
		p, arn = p[colon+1:], rest
	}
	return min(result, p.match(arn))
}

// matchResource compares an entry of Resource with a request's resource.
func (p pattern) matchResource(resource string) truth {
	if len(p) == 1 && p[0] == anyRun {
		return yes
	}
	colons := 0
	for _, r := range p {
		if r == ':' {
			colons++
		}
	}
	// IAM completes a short ARN with wildcards.
	complete := slices.Clip(p)
	for i := colons; i < arnFields-1; i++ {
		complete = append(complete, ':', anyRun)
	}
	result := complete.matchARN(resource)
	// AWS's pages disagree on whether a star may cross a colon.
	if result == no && colons != strings.Count(resource, ":") {
		return min(maybe, p.match(resource))
	}
	return result
}
