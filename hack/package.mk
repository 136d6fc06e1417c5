# The chart, the bundle, the image and the release archives.

VERSION ?= dev
IMG ?= nodejoin:$(VERSION)
ARCH ?= $(shell go env GOARCH)
DIST ?= dist

WITH_TOOLS := PATH="$(CURDIR)/.tools/env/bin:$$PATH:$(CURDIR)/.tools/bin"
RELEASE_BUILD = CGO_ENABLED=0 GOARCH=$(ARCH) go build -trimpath \
	-ldflags '-s -w -X github.com/nodejoin/nodejoin/internal/cli.version=$(VERSION)'
PLATFORM = $(shell go env GOOS)_$(ARCH)

.PHONY: package-generate package-check image dist release

package-generate: tools
	$(WITH_TOOLS) hack/package.sh

package-check: tools ## Check the chart, alert rules, Argo CD health check, workflows and release configuration
	@hack/tools/promtool.sh
	$(WITH_TOOLS) hack/package-check.sh

image: ## Build an image archive in dist/, with no Docker (IMG=name:tag, ARCH=arm64)
	GOOS=linux $(RELEASE_BUILD) -o "$(DIST)/linux_$(ARCH)/nodejoin" .
	dist=$$(cd "$(DIST)" && pwd) && go -C hack/image run . -tag '$(IMG)' -version '$(VERSION)' -license ../../LICENSE \
		-binary "$$dist/linux_$(ARCH)/nodejoin" -output "$$dist/nodejoin-image_$(VERSION)_$(ARCH).tar"

dist: ## Build this platform's release archive in dist/ (VERSION=...)
	$(RELEASE_BUILD) -o "$(DIST)/$(PLATFORM)/nodejoin" .
	cp -R LICENSE $(wildcard README.md docs) "$(DIST)/$(PLATFORM)/"
	cd "$(DIST)/$(PLATFORM)" && tar -czf ../nodejoin_$(VERSION)_$(PLATFORM).tar.gz *

# For the release workflow: it needs a tag such as v1.2.3 in VERSION, and GITHUB_TOKEN.
release: tools
	$(MAKE) image ARCH=amd64
	$(MAKE) image ARCH=arm64
	.tools/env/bin/helm package charts/nodejoin --destination dist --version $(VERSION:v%=%) --app-version $(VERSION)
	.tools/env/bin/goreleaser release --clean
