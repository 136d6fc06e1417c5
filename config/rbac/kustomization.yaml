# The operator's account, and what it needs in order to report.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - service_account.yaml
  - reader
  - operator
  - events
  - leader-election
  - metrics_reader_role.yaml
