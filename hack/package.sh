#!/usr/bin/env bash
# Writes the parts of the chart, the OLM bundle and config/ that are copies of something in config/.
set -euo pipefail
cd "$(dirname "$0")/.."

chart=charts/nodejoin
crd=config/crd/bases/nodejoin.io_nodejoinpolicies.yaml
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

notice() { echo "# Generated from $1 by \`make generate\`. Do not edit."; }
copy() { { notice "$1"; cat "$1"; } >"$2"; }
# embed FILE INDENT prints standard input, and FILE under it.
embed() { notice "$1"; cat; sed "s/^./$2&/" "$1"; }

rm -rf $chart/crds $chart/files bundle/manifests
mkdir -p $chart/crds $chart/files/rbac bundle/manifests

cp $crd $chart/crds/
copy config/prometheus/alerts.yaml $chart/files/alerts.yaml
for role in config/rbac/*/role.yaml; do
  copy "$role" "$chart/files/rbac/$(basename "$(dirname "$role")").yaml"
done

embed config/prometheus/alerts.yaml '  ' >config/prometheus/rule.yaml <<EOF
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: nodejoin
  namespace: nodejoin-system
  labels:
    app.kubernetes.io/name: nodejoin
spec:
EOF

embed config/argocd/health.lua '    ' >config/argocd/argocd-cm.yaml <<EOF
# A patch for Argo CD's own ConfigMap.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.nodejoin.io_NodeJoinPolicy: |
EOF

cp $crd bundle/manifests/
kustomize build config/manifests --output "$scratch"
{ notice config/manifests; cat "$scratch"/*_clusterserviceversion_*.yaml; } >bundle/manifests/nodejoin.clusterserviceversion.yaml
# OLM puts each object into the namespace that it installs to.
{ notice config/manager; grep -v '^  namespace:' config/manager/metrics_service.yaml; } >bundle/manifests/nodejoin-metrics.service.yaml
copy config/rbac/metrics_reader_role.yaml bundle/manifests/nodejoin-metrics-reader.clusterrole.yaml

{
  notice bundle/metadata/annotations.yaml
  echo 'FROM scratch'
  sed -n 's/^  \(.*\): /LABEL \1=/p' bundle/metadata/annotations.yaml
  echo 'COPY manifests /manifests/'
  echo 'COPY metadata /metadata/'
} >bundle/Dockerfile
