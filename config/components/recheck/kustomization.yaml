# Lets the operator annotate an EC2NodeClass, so that Karpenter validates it again after a repair.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - ../../rbac/class-annotator
patches:
  - target: {kind: Deployment, labelSelector: app.kubernetes.io/name=nodejoin}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --allow-writes=recheck}
