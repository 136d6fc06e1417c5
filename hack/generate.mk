# Code generation. The tools are built into .tools, so that they stay out of go.mod.

CONTROLLER_GEN_VERSION := v0.23.0
CRD_REF_DOCS_VERSION := v0.3.0

CONTROLLER_GEN := .tools/controller-gen-$(CONTROLLER_GEN_VERSION)/controller-gen
CRD_REF_DOCS := .tools/crd-ref-docs-$(CRD_REF_DOCS_VERSION)/crd-ref-docs

$(CONTROLLER_GEN):
	GOBIN="$(CURDIR)/$(@D)" go install sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_GEN_VERSION)

$(CRD_REF_DOCS):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/elastic/crd-ref-docs@$(CRD_REF_DOCS_VERSION)

.PHONY: generate generate-api verify

generate-api: $(CONTROLLER_GEN) $(CRD_REF_DOCS)
	$(CONTROLLER_GEN) object crd paths=./apis/... output:crd:artifacts:config=config/crd/bases
	$(CRD_REF_DOCS) --log-level=error --source-path=apis --renderer=markdown --output-path=docs/crd.md \
		--config=hack/crd-docs/config.yaml --templates-dir=hack/crd-docs/templates

generate: generate-api ## Regenerate the CRD, deepcopy, reference pages, chart and bundle
	go generate ./...
	$(MAKE) package-generate

# Checksums, not `git diff`, so that it also works with uncommitted changes.
checksums = git ls-files -z --cached --others --exclude-standard | sort -zu | xargs -0 cksum 2>/dev/null

verify: ## Fail if a generated file is out of date
	@before=$$(mktemp) && trap 'rm -f "$$before"' EXIT && { $(checksums) >"$$before"; true; } && \
	$(MAKE) generate && \
	if ! $(checksums) | diff "$$before" -; then \
		echo 'The files above were out of date, and have been regenerated. Commit them.' >&2; exit 1; \
	fi
