# Lets the operator tag subnets and security groups, with --allowed-tag-keys.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, labelSelector: app.kubernetes.io/name=nodejoin}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --allow-writes=tags}
