# Runs config/repair-job after each Argo CD sync. Only a failed write fails the sync, so that a
# fault which nodejoin cannot mend does not block the commit that does.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Job, labelSelector: app.kubernetes.io/name=nodejoin}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --fail-on=writes}
  - target: {kind: Job, labelSelector: app.kubernetes.io/name=nodejoin}
    patch: |
      apiVersion: batch/v1
      kind: Job
      metadata:
        name: nodejoin-repair
        annotations:
          argocd.argoproj.io/hook: PostSync
          argocd.argoproj.io/hook-delete-policy: BeforeHookCreation
