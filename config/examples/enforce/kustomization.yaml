# An overlay to copy: the operator under IRSA, mending access, IAM and tags for two roles.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../default
components:
  - ../../components/access
  - ../../components/iam
  - ../../components/tags
images:
  - name: nodejoin
    newName: nodejoin # the repository that you pushed to
    newTag: dev
patches:
  - target: {kind: Deployment, name: nodejoin}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --allowed-roles=KarpenterNodeRole-demo,KarpenterController-demo
  # Leave this out under Pod Identity.
  - patch: |
      apiVersion: v1
      kind: ServiceAccount
      metadata:
        name: nodejoin
        namespace: nodejoin-system
        annotations:
          eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/nodejoin
