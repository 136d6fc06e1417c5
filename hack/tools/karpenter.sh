#!/bin/sh
# Builds one release of Karpenter's controller into .tools/karpenter/VERSION, beside its CRDs.
# usage: karpenter.sh VERSION TOOLCHAIN, where the toolchain is fetched only if the installed Go is too old.
set -eu
module=github.com/aws/karpenter-provider-aws
version=$1
toolchain=$2
dir=$PWD/.tools/karpenter/$version
[ ! -x "$dir/controller" ] || [ ! -d "$dir/crds" ] || exit 0

mkdir -p "$dir"
cd / # outside this project's module
needed=go$(go list -m -f '{{.GoVersion}}' "$module@v$version")
installed=$(go env GOVERSION)
[ "$(printf '%s\n' "$needed" "$installed" | sort -V | tail -n 1)" != "$installed" ] || toolchain=local
if [ ! -x "$dir/controller" ]; then
	echo "Building Karpenter $version, which takes some minutes"
	GOTOOLCHAIN=$toolchain GOBIN=$dir go install "$module/cmd/controller@v$version"
fi
mkdir -p "$dir/crds"
cp -f "$(go env GOMODCACHE)/$module@v$version"/pkg/apis/crds/*.yaml "$dir/crds"
