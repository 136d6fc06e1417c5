apiVersion: nodejoin.io/v1alpha1
kind: NodeJoinPolicy
metadata:
  name: default
spec:
  clusterName: demo
  controller:
    role: KarpenterController-demo
  discovery:
    securityGroups:
    - id: sg-5b6a7d34d1274a64f
    subnets:
    - id: subnet-30fb3a440e1fb449c
    - id: subnet-aeb8913a7de604b7d
  nodeRoles:
  - role: KarpenterNodeRole-demo
  region: us-west-2
