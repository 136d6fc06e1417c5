package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/cli-runtime/pkg/resource"
	strictjson "sigs.k8s.io/json"
)

// ours tells the files that matter from the rest of a repository, which need not even parse.
var ours = regexp.MustCompile(`(?i)(nodejoin\.io|karpenter\.sh|karpenter\.k8s\.aws)\\?/v\d|NodeJoinPolicy`)

// lineEnds are YAML's. The builder parts documents only at a line feed, and would drop the rest.
var lineEnds = regexp.MustCompile(`\r\n?`)

// decode gives a file's objects, with Lists flattened.
func decode(f file, text []byte) ([]*unstructured.Unstructured, error) {
	// Zero bytes mean UTF-16 without its mark, in which nothing would match.
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, fmt.Errorf("%s is neither UTF-8 nor UTF-16 with a byte-order mark; save it as UTF-8", f.name)
	}
	if !f.named && !ours.Match(text) {
		return nil, nil
	}
	text = lineEnds.ReplaceAllLiteral(text, []byte("\n"))
	documents, syntaxErr := parseYAML(text)
	if !f.named && syntaxErr == nil && !holdsObjects(documents) {
		return nil, nil
	}
	if err := checkYAML(documents); err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}

	var shape shapeCheck
	infos, err := resource.NewLocalBuilder().Unstructured().Schema(&shape).Stream(bytes.NewReader(text), f.name).Flatten().Do().Infos()
	switch {
	// Of YAML maps with no --- between them, the builder would silently keep the first.
	case err == nil && syntaxErr == nil:
	case err == nil && isJSON(text):
		if err := checkJSON(text); err != nil {
			return nil, fmt.Errorf("%s: %w", f.name, err)
		}
	case templated.Match(text):
		return nil, fmt.Errorf("%s looks like a template; render it, and pipe the result to -f -", f.name)
	case shape.err != nil:
		return nil, fmt.Errorf("%s: %w", f.name, shape.err)
	case syntaxErr != nil:
		// The builder counts lines from the start of a document, and this from the start of the file.
		return nil, fmt.Errorf("%s: %w", f.name, syntaxErr)
	default:
		return nil, err
	}
	var objects []*unstructured.Unstructured
	for _, info := range infos {
		if object, ok := info.Object.(*unstructured.Unstructured); ok {
			objects = append(objects, object)
		}
	}
	return objects, nil
}

// isJSON is true of a stream of objects too, which is not YAML.
func isJSON(text []byte) bool {
	return json.NewDecoder(bytes.NewReader(text)).Decode(new(json.RawMessage)) == nil
}

// checkJSON refuses a key given twice, in JSON that checkYAML could not read.
func checkJSON(text []byte) error {
	var value json.RawMessage
	for decoder := json.NewDecoder(bytes.NewReader(text)); decoder.Decode(&value) == nil; {
		if twice, _ := strictjson.UnmarshalStrict(value, new(any), strictjson.DisallowDuplicateFields); len(twice) > 0 && ours.Match(value) {
			return twice[0]
		}
	}
	return nil
}

var templated = regexp.MustCompile(`\{\{-? ?[.$a-z]`)

// shapeCheck stops at a document that is no Kubernetes object. The builder's own error would print
// the whole document, which may be a file of secrets.
type shapeCheck struct {
	documents int
	err       error
}

func (s *shapeCheck) ValidateBytes(document []byte) error {
	s.documents++
	var meta metav1.TypeMeta
	var fault error
	switch {
	case kubejson.Unmarshal(document, &meta) != nil:
		fault = errors.New("is not a Kubernetes object")
	case meta.Kind == "":
		fault = errors.New("has no kind")
	case meta.APIVersion == "":
		fault = errors.New("has no apiVersion")
	default:
		return nil
	}
	s.err = fmt.Errorf("document %d %w", s.documents, fault)
	return s.err
}
