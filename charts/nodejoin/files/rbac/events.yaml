# Generated from config/rbac/events/role.yaml by `make generate`. Do not edit.
# Events about cluster-scoped objects, such as policies and NodeClaims, live in this namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodejoin-events
  namespace: default
  labels:
    app.kubernetes.io/name: nodejoin
rules:
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
