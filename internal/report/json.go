package report

import (
	"encoding/json"
	"io"

	"github.com/nodejoin/nodejoin/internal/plan"
)

type jsonReport[T any] struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Digest covers all the policies. It is what `repair --expect-plan` takes.
	Digest   string `json:"digest"`
	Policies []T    `json:"policies"`
}

// JSON writes the Report of some plans.
func JSON(w io.Writer, plans []plan.Plan) error { return jsonWrite(w, plan.Digest(plans), plans) }

// RepairJSON writes the Report of what was seen after a repair, with each policy's writes.
func RepairJSON(w io.Writer, repairs []Repair) error {
	return jsonWrite(w, plan.Digest(RepairPlans(repairs)), repairs)
}

func jsonWrite[T any](w io.Writer, digest string, policies []T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(jsonReport[T]{"nodejoin.io/v1alpha1", "Report", digest, append([]T{}, policies...)})
}
