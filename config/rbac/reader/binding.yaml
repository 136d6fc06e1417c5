apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodejoin-reader
  labels:
    app.kubernetes.io/name: nodejoin
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodejoin-reader
subjects:
  - kind: ServiceAccount
    name: nodejoin
    namespace: nodejoin-system
