# Copies of the operator's roles, so that either install can be removed without the other.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
nameSuffix: -report
resources:
  - ../../rbac/reader
patches:
  - target: {kind: .*Binding}
    patch: |
      - {op: replace, path: /subjects/0/name, value: nodejoin-report}
