# What every install needs. config/default includes it; without the operator, apply it beside a job.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - ../crd
