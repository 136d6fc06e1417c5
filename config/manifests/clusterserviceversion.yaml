apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: nodejoin.v0.1.0
  annotations:
    capabilities: Basic Install
    categories: Cloud Provider
    description: Finds and mends what keeps Karpenter's nodes from joining an EKS cluster.
    operatorframework.io/suggested-namespace: nodejoin-system
    alm-examples: |
      [{
        "apiVersion": "nodejoin.io/v1alpha1",
        "kind": "NodeJoinPolicy",
        "metadata": {"name": "default"},
        "spec": {
          "clusterName": "demo",
          "nodeRoles": [{"role": "KarpenterNodeRole-demo"}],
          "controller": {"role": "KarpenterController-demo"}
        }
      }]
spec:
  displayName: nodejoin
  version: 0.1.0
  maturity: alpha
  minKubeVersion: 1.29.0
  provider: {name: nodejoin}
  keywords: [karpenter, eks, aws, iam]
  icon:
    - mediatype: image/svg+xml
      base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA2NCA2NCIgZmlsbD0ibm9uZSIgc3Ryb2tlPSIjMzI2Y2U1IiBzdHJva2Utd2lkdGg9IjYiPjxjaXJjbGUgY3g9IjIyIiBjeT0iMzIiIHI9IjE2Ii8+PGNpcmNsZSBjeD0iNDIiIGN5PSIzMiIgcj0iMTYiLz48L3N2Zz4=
  description: |
    nodejoin checks each link that a Karpenter instance needs in order to become a node of an EKS cluster, and
    reports the broken ones in the status of a NodeJoinPolicy.

    It needs an IAM role: `nodejoin permissions` prints the policy. It writes nothing until the Subscription's
    `config.env` sets `ALLOW_WRITES` and `ALLOWED_ROLES`.
  installModes:
    - {type: OwnNamespace, supported: false}
    - {type: SingleNamespace, supported: false}
    - {type: MultiNamespace, supported: false}
    - {type: AllNamespaces, supported: true}
  customresourcedefinitions:
    owned:
      - name: nodejoinpolicies.nodejoin.io
        kind: NodeJoinPolicy
        version: v1alpha1
        displayName: Node Join Policy
        description: Declares what Karpenter's nodes need in order to join one EKS cluster.
  install:
    strategy: deployment
    spec:
      deployments:
        - {name: nodejoin, spec: {}}
      permissions:
        - {serviceAccountName: nodejoin, rules: []}
      clusterPermissions:
        - {serviceAccountName: nodejoin, rules: []}
        - {serviceAccountName: nodejoin, rules: []}
        - {serviceAccountName: nodejoin, rules: []}
