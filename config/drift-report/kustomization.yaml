# An hourly plan of the policies in the cluster. It needs config/base or config/default.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - service_account.yaml
  - rbac
  - cronjob.yaml
