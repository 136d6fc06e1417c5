# Generated from config/rbac/operator/role.yaml by `make generate`. Do not edit.
# What the operator needs beyond reading: its own status, and checks on who scrapes its metrics.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodejoin-operator
  labels:
    app.kubernetes.io/name: nodejoin
rules:
  - apiGroups: [nodejoin.io]
    resources: [nodejoinpolicies/status]
    verbs: [patch]
  # Karpenter's CRDs may arrive after the operator.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list, watch]
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
