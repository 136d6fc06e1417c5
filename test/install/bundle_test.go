package install

import (
	"testing"

	"github.com/operator-framework/api/pkg/manifests"
	"github.com/operator-framework/api/pkg/validation"

	"github.com/nodejoin/nodejoin/test/sandbox"
)

func TestBundlePassesOperatorFrameworksValidators(t *testing.T) {
	bundle := sandbox.Must(manifests.GetBundleFromDir(path("bundle")))(t)
	validators := validation.DefaultBundleValidators.WithValidators(
		validation.ObjectValidator, validation.OperatorHubV2Validator, validation.StandardCapabilitiesValidator,
		validation.StandardCategoriesValidator, validation.AlphaDeprecatedAPIsValidator, validation.GoodPracticesValidator,
	)
	results := validators.Validate(bundle.ObjectsToValidate()...)
	if len(results) == 0 {
		t.Fatal("nothing was validated")
	}
	for _, result := range results {
		for _, problem := range append(result.Errors, result.Warnings...) {
			t.Errorf("%s: %v", result.Name, problem)
		}
	}
}

func TestBundlesExampleIsAValidPolicy(t *testing.T) {
	example := sandbox.Must(manifests.GetBundleFromDir(path("bundle")))(t).CSV.Annotations["alm-examples"]
	offline(t, 0, "validate", "-f", sandbox.WriteFile(t, "example.json", `{"apiVersion": "v1", "kind": "List", "items": `+example+`}`))
}
