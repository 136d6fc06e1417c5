# The operator, report-only. Each folder in config/components permits one kind of write.
# There is no namespace field, here or in an overlay: it would move the aws-auth Role out of kube-system.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
  - ../rbac
  - ../manager
