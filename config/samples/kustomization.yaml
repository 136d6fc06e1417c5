apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - nodejoin_v1alpha1_nodejoinpolicy.yaml
