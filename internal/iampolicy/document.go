// Package iampolicy reads, evaluates and extends IAM policy documents.
//
// Evaluation has three answers where IAM has two, because a request that is
// predicted from configuration is only partly known.
package iampolicy

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/micahhausler/aws-iam-policy/policy"
)

// maxDocumentBytes is the most that IAM's API accepts, white space included.
const maxDocumentBytes = 131072

// Document is a parsed policy. It is safe for concurrent use.
type Document struct {
	name       string
	statements []statement
}

type statement struct {
	label        string
	deny         bool
	actions      []pattern
	notAction    bool
	resources    []template
	notResource  bool
	principal    *policy.Principal
	notPrincipal bool
	conditions   []condition
}

// Parse reads a policy from plain JSON. The name is how results refer to it.
func Parse(name, text string) (*Document, error) {
	source, err := decode(text)
	if err != nil {
		return nil, fmt.Errorf("policy %s: %w", name, err)
	}
	document := &Document{name: name}
	for i, s := range source.Statements.Values() {
		compiled, err := compile(s, source.Version == policy.Version2012_10_17)
		compiled.label = s.Sid
		if s.Sid == "" {
			compiled.label = fmt.Sprintf("#%d", i+1)
		}
		if err != nil {
			return nil, fmt.Errorf("policy %s: statement %s: %w", name, compiled.label, err)
		}
		document.statements = append(document.statements, compiled)
	}
	return document, nil
}

func decode(text string) (policy.Policy, error) {
	var source policy.Policy
	if len(text) > maxDocumentBytes {
		return source, fmt.Errorf("the document has %d bytes, and IAM accepts at most %d", len(text), maxDocumentBytes)
	}
	if err := json.Unmarshal([]byte(text), &source); err != nil {
		return source, fmt.Errorf("not a policy document: %w", err)
	}
	if source.Statements == nil {
		return source, errors.New("the document has no Statement")
	}
	return source, nil
}

func compile(s policy.Statement, variables bool) (statement, error) {
	out := statement{
		deny:         s.Effect == policy.EffectDeny,
		notAction:    s.NotAction != nil,
		notResource:  s.NotResource != nil,
		notPrincipal: s.NotPrincipal != nil,
		principal:    s.Principal,
	}
	if out.notPrincipal {
		out.principal = s.NotPrincipal
	}
	switch {
	case !out.deny && s.Effect != policy.EffectAllow:
		return out, fmt.Errorf("its Effect is %q, not Allow or Deny", s.Effect)
	case (s.Action == nil) == (s.NotAction == nil):
		return out, errors.New("it needs exactly one of Action and NotAction")
	case s.Resource != nil && s.NotResource != nil:
		return out, errors.New("it has both Resource and NotResource")
	case s.Principal != nil && s.NotPrincipal != nil:
		return out, errors.New("it has both Principal and NotPrincipal")
	case out.principal.Equal(&policy.Principal{}):
		return out, errors.New("its Principal is empty")
	case out.principal == nil && s.Resource == nil && s.NotResource == nil:
		return out, errors.New("it has neither a Resource nor a Principal")
	}
	for _, action := range append(values(s.Action), values(s.NotAction)...) {
		out.actions = append(out.actions, wildcards(strings.ToLower(action)))
	}
	for _, resource := range append(values(s.Resource), values(s.NotResource)...) {
		out.resources = append(out.resources, newTemplate(resource, wildcards, variables))
	}
	var err error
	out.conditions, err = compileConditions(s.Condition, variables)
	return out, err
}

func values(list *policy.StringOrSlice) []string {
	if list == nil {
		return nil
	}
	return list.Values()
}
