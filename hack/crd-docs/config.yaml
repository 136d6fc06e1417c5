processor:
  ignoreTypes: [NodeJoinPolicyList]
  ignoreFields: [TypeMeta$]
render:
  kubernetesVersion: "1.34"
