package karpenter

import (
	"regexp"
	"slices"
	"strings"

	"github.com/nodejoin/nodejoin/internal/snapshot"
)

// ConfigMaps holds the data of ConfigMaps in Karpenter's namespace. What an unknown one may set is hidden.
type ConfigMaps map[string]snapshot.Read[map[string]string]

// value is a setting's value. A hidden one is or may be set, from a source that is never read.
type value struct {
	text        string
	set, hidden bool
}

// environment works out a container's variables as the kubelet does.
type environment struct {
	container
	configMaps ConfigMaps
	depth      int
}

// lookup gives a variable as the first n entries of env leave it. The last entry wins, then the last of envFrom.
func (e environment) lookup(name string, n int) value {
	for i, v := range slices.Backward(e.Env[:n]) {
		switch {
		case v.Name != name:
		case v.ValueFrom == nil:
			return e.expand(v.Value, i)
		case v.ValueFrom.ConfigMapKeyRef == nil || e.configMaps[v.ValueFrom.ConfigMapKeyRef.Name].Unknown():
			return value{set: true, hidden: true}
		default:
			ref := v.ValueFrom.ConfigMapKeyRef
			if text, ok := e.configMaps[ref.Name].Value[ref.Key]; ok {
				return value{text: text, set: true}
			}
		}
	}
	for _, source := range slices.Backward(e.EnvFrom) {
		key, fits := strings.CutPrefix(name, source.Prefix)
		if !fits {
			continue
		}
		if source.ConfigMapRef == nil || e.configMaps[source.ConfigMapRef.Name].Unknown() {
			return value{hidden: true}
		}
		if text, ok := e.configMaps[source.ConfigMapRef.Name].Value[key]; ok {
			return value{text: text, set: true}
		}
	}
	return value{}
}

var envReference = regexp.MustCompile(`\$\$|\$\([^)]+\)`)

// expand replaces each $(NAME) from the variables that stand before entry n.
func (e environment) expand(text string, n int) value {
	// References to references could grow without bound, and no setting needs many.
	const mostReferences = 4
	if strings.Count(text, "$(") > mostReferences || e.depth >= mostReferences {
		return value{set: true, hidden: true}
	}
	e.depth++
	hidden := false
	text = envReference.ReplaceAllStringFunc(text, func(reference string) string {
		if reference == "$$" {
			return "$"
		}
		v := e.lookup(reference[2:len(reference)-1], n)
		if hidden = hidden || v.hidden; !v.set {
			return reference
		}
		return v.text
	})
	if hidden {
		return value{set: true, hidden: true}
	}
	return value{text: text, set: true}
}

func (e environment) variable(name string) value { return e.lookup(name, len(e.Env)) }

// option gives a setting that is a flag as well as a variable. The last flag wins.
func (e environment) option(name string, boolean bool) value {
	flag := strings.ReplaceAll(strings.ToLower(name), "_", "-")
	args := slices.Concat(e.Command, e.Args)
	for i, arg := range slices.Backward(args) {
		key, text, hasValue := strings.Cut(arg, "=")
		switch {
		case key != "--"+flag && key != "-"+flag:
		case hasValue:
			return e.expand(text, len(e.Env))
		case boolean:
			return value{text: "true", set: true}
		case i+1 < len(args):
			return e.expand(args[i+1], len(e.Env))
		}
	}
	return e.variable(name)
}
