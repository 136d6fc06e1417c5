# An overlay to copy: no operator, and a repair after each Argo CD sync, under IRSA.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
  - ../../repair-job
components:
  - ../../components/argocd-hook
images:
  - name: nodejoin
    newName: nodejoin # the repository that you pushed to
    newTag: dev
patches:
  - target: {kind: Job, name: nodejoin-repair}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --allowed-roles=KarpenterNodeRole-demo,KarpenterController-demo
  # Leave this out under Pod Identity.
  - patch: |
      apiVersion: v1
      kind: ServiceAccount
      metadata:
        name: nodejoin-repair
        namespace: nodejoin-system
        annotations:
          eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/nodejoin-repair
