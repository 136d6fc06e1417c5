apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodejoin-aws-auth-writer
  namespace: kube-system
  labels:
    app.kubernetes.io/name: nodejoin
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodejoin-aws-auth-writer
subjects:
  - kind: ServiceAccount
    name: nodejoin
    namespace: nodejoin-system
