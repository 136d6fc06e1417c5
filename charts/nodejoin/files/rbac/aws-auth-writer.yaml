# Generated from config/rbac/aws-auth-writer/role.yaml by `make generate`. Do not edit.
# For --allow-writes=access. Whoever can write aws-auth can map any role as a cluster administrator.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodejoin-aws-auth-writer
  namespace: kube-system
  labels:
    app.kubernetes.io/name: nodejoin
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [aws-auth]
    verbs: [update]
  # A cluster may have no aws-auth yet, and RBAC cannot limit create to a name.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
