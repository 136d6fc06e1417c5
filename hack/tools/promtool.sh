#!/bin/sh
# Unpacks promtool from Debian 12's Prometheus into .tools/bin, unless there is one on PATH. It needs no root.
# conda-forge's Prometheus has no promtool, and building one from source takes minutes.
set -eu
version=2.42.0
bin=$PWD/.tools/bin
if [ -x "$bin/promtool" ] || command -v promtool >/dev/null; then
	exit 0
fi

scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"
mkdir -p lists/partial cache
# The system's own package lists may be stale or absent.
apt() { apt-get -qq -o Dir::State::Lists="$scratch/lists" -o Dir::Cache="$scratch/cache" -o APT::Sandbox::User="$(id -un)" "$@"; }

echo "Installing promtool $version into .tools/bin"
apt update || true # A source that fails may not be the one that is needed.
if ! apt download "prometheus=$version*"; then
	echo 'promtool is not on PATH, and this is not Debian 12: install the promtool or prometheus package of your system.' >&2
	exit 1
fi
dpkg-deb --extract ./*.deb package
mkdir -p "$bin"
mv package/usr/bin/promtool "$bin/"
