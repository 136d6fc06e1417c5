#!/bin/sh
# Installs the outside IAM evaluator into .tools/oracle, as test/oracle/package-lock.json pins it.
set -eu
dir=.tools/oracle
if [ -f $dir/node_modules/.package-lock.json ] && cmp -s test/oracle/package-lock.json $dir/package-lock.json; then
	exit 0
fi
echo "Installing the outside IAM evaluator into $dir"
mkdir -p $dir
cp test/oracle/package.json test/oracle/package-lock.json $dir
PATH=$PWD/.tools/env/bin:$PATH npm ci --prefix $dir --ignore-scripts --no-audit --no-fund
