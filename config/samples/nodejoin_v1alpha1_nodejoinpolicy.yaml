# `nodejoin init --cluster NAME` prints one of these for a live cluster.
apiVersion: nodejoin.io/v1alpha1
kind: NodeJoinPolicy
metadata:
  name: default
spec:
  clusterName: demo
  mode: Plan
  nodeRoles:
    - role: KarpenterNodeRole-demo
  controller:
    role: KarpenterController-demo
