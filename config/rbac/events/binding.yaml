apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodejoin-events
  namespace: default
  labels:
    app.kubernetes.io/name: nodejoin
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodejoin-events
subjects:
  - kind: ServiceAccount
    name: nodejoin
    namespace: nodejoin-system
