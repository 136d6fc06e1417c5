# The OLM bundle's ClusterServiceVersion, filled in from config/default. hack/package.sh keeps only that object.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../rbac
  - ../manager
  - clusterserviceversion.yaml
patches:
  # A Subscription can set a pod's environment, but not its arguments.
  - target: {kind: Deployment}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --allow-writes=$(ALLOW_WRITES)}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --allowed-roles=$(ALLOWED_ROLES)}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --allowed-tag-keys=$(ALLOWED_TAG_KEYS)}
      - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: ALLOW_WRITES, value: ""}}
      - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: ALLOWED_ROLES, value: ""}}
      - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: ALLOWED_TAG_KEYS, value: karpenter.sh/discovery*}}
replacements:
  - source: {kind: Deployment, fieldPath: spec}
    targets: [{select: {kind: ClusterServiceVersion}, fieldPaths: [spec.install.spec.deployments.0.spec]}]
  - source: {kind: Role, name: nodejoin-leader-election, fieldPath: rules}
    targets: [{select: {kind: ClusterServiceVersion}, fieldPaths: [spec.install.spec.permissions.0.rules]}]
  - source: {kind: ClusterRole, name: nodejoin-reader, fieldPath: rules}
    targets: [{select: {kind: ClusterServiceVersion}, fieldPaths: [spec.install.spec.clusterPermissions.0.rules]}]
  - source: {kind: ClusterRole, name: nodejoin-operator, fieldPath: rules}
    targets: [{select: {kind: ClusterServiceVersion}, fieldPaths: [spec.install.spec.clusterPermissions.1.rules]}]
  # OLM cannot make a Role in another namespace.
  - source: {kind: Role, name: nodejoin-events, fieldPath: rules}
    targets: [{select: {kind: ClusterServiceVersion}, fieldPaths: [spec.install.spec.clusterPermissions.2.rules]}]
