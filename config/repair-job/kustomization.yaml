# One repair of the policies in the cluster. It needs config/base or config/default, which it leaves
# out so that deleting the Job never takes the CRD, and every policy, with it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - service_account.yaml
  - rbac
  - job.yaml
