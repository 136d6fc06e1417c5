# With iam: lets a policy's author choose the permissions, and create roles. See docs/security.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, labelSelector: app.kubernetes.io/name=nodejoin}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --allow-writes=custom-iam}
