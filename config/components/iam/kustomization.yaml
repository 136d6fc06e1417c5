# Lets the operator add permissions and instance profiles, for --allowed-roles.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, labelSelector: app.kubernetes.io/name=nodejoin}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --allow-writes=iam}
