# Generated from config/rbac/metrics_reader_role.yaml by `make generate`. Do not edit.
# Bind this to the account that scrapes the metrics.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodejoin-metrics-reader
  labels:
    app.kubernetes.io/name: nodejoin
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
