# Generated from config/rbac/leader-election/role.yaml by `make generate`. Do not edit.
# Only one replica acts at a time.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodejoin-leader-election
  namespace: nodejoin-system
  labels:
    app.kubernetes.io/name: nodejoin
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [nodejoin]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
