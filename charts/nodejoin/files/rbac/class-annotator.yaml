# Generated from config/rbac/class-annotator/role.yaml by `make generate`. Do not edit.
# For --allow-writes=recheck. RBAC cannot limit a patch to annotations.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodejoin-class-annotator
  labels:
    app.kubernetes.io/name: nodejoin
rules:
  - apiGroups: [karpenter.k8s.aws]
    resources: [ec2nodeclasses]
    verbs: [patch]
