# `make dist` builds the same archive, for one platform. The release workflow builds the extra files.
version: 2
project_name: nodejoin
dist: dist/goreleaser
builds:
  - env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/nodejoin/nodejoin/internal/cli.version={{ .Tag }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
archives:
  - name_template: "nodejoin_{{ .Tag }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files: [LICENSE, README.md, docs/*]
checksum:
  name_template: checksums.txt
  extra_files: &extras
    - glob: dist/nodejoin-image_*.tar
    - glob: dist/nodejoin-*.tgz
release:
  draft: true
  prerelease: auto
  extra_files: *extras
