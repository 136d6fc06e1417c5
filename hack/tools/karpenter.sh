#!/bin/sh
# Builds one release of Karpenter's controller into .tools/karpenter/VERSION, beside its CRDs.
# usage: karpenter.sh VERSION TOOLCHAIN, where the toolchain is fetched only if the installed Go is too old.
set -eu
module=github.com/aws/karpenter-provider-aws
version=$1
toolchain=$2
dir=$PWD/.tools/karpenter/$version
[ ! -x "$dir/controller" ] || [ ! -d "$dir/crds" ] || exit 0

cd / # outside this project's module
export GOTOOLCHAIN=local
# `go list` leaves out a Go version that is newer than its own, so ask the file.
gomod=$(go list -m -f '{{.GoMod}}' "$module@v$version")
needed=$(sed -n 's/^go /go/p' "$gomod")
installed=$(go env GOVERSION)
[ "$(printf '%s\n' "$needed" "$installed" | sort -V | tail -n 1)" = "$installed" ] || GOTOOLCHAIN=$toolchain

echo "Building Karpenter $version, which takes some minutes"
# Inlining and debug information cost build time, and a test needs neither.
GOBIN=$dir go install -gcflags 'all=-l -dwarf=false' -ldflags '-s -w' "$module/cmd/controller@v$version"
mkdir -p "$dir/crds"
cp -f "$(go env GOMODCACHE)/$module@v$version"/pkg/apis/crds/*.yaml "$dir/crds"
