apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodejoin-operator
  labels:
    app.kubernetes.io/name: nodejoin
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodejoin-operator
subjects:
  - kind: ServiceAccount
    name: nodejoin
    namespace: nodejoin-system
