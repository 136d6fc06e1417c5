# Lets the operator create access entries and add aws-auth rows, for --allowed-roles.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - ../../rbac/aws-auth-writer
patches:
  - target: {kind: Deployment, labelSelector: app.kubernetes.io/name=nodejoin}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --allow-writes=access}
