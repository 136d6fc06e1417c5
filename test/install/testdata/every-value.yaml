# Values that YAML would take for something else are among these on purpose.
image: {repository: example.com/nodejoin, tag: "1.10", pullPolicy: Always}
imagePullSecrets: [{name: registry}]
fullnameOverride: a-name-that-is-as-long-as-the-schema-lets-one
region: us-west-2
policies:
  "123":
    clusterName: "007"
    nodeRoles: [{role: KarpenterNodeRole-demo}]
operator:
  allowWrites: [access, iam, tags, custom-iam, risky, recheck]
  allowedRoles: ["*-nodes", "arn:aws:iam::111122223333:role/Karpenter*"]
  allowedTagKeys: ["*", "team: a #1"]
  serviceAccount: {name: "123", roleArn: "arn:aws:iam::111122223333:role/nodejoin", annotations: {a: "true"}}
  replicas: 2
  extraArgs: [--log-format=text]
repairJob:
  enabled: true
  allowedRoles: ["*"]
  allowedTagKeys: []
  serviceAccount: {create: false, name: existing}
  activeDeadlineSeconds: 10000000
  extraArgs: [--only=access]
driftReport:
  enabled: true
  schedule: "*/5 * * * *"
  output: json
  extraArgs: [--karpenter-version=1.14]
metrics:
  certSecret: metrics
  serviceMonitor: {enabled: true, labels: {release: prometheus}, tlsConfig: {serverName: nodejoin}}
  prometheusRule: {enabled: true, labels: {release: prometheus}}
env: [{name: AWS_CA_BUNDLE, value: /ca/ca.crt}]
extraVolumes: [{name: ca, configMap: {name: ca}}]
extraVolumeMounts: [{name: ca, mountPath: /ca}]
podLabels: {team: "1", app.kubernetes.io/component: other}
podAnnotations: {note: "no"}
dnsPolicy: ClusterFirst
