apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodejoin-leader-election
  namespace: nodejoin-system
  labels:
    app.kubernetes.io/name: nodejoin
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodejoin-leader-election
subjects:
  - kind: ServiceAccount
    name: nodejoin
    namespace: nodejoin-system
