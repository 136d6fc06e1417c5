# It touches no role until an overlay adds --allowed-roles, as config/examples/repair-hook does.
apiVersion: batch/v1
kind: Job
metadata:
  name: nodejoin-repair
  namespace: nodejoin-system
  labels:
    app.kubernetes.io/name: nodejoin
    app.kubernetes.io/component: repair
spec:
  # It retries what is worth retrying by itself; another pod would only repeat the report.
  backoffLimit: 0
  activeDeadlineSeconds: 600
  template:
    metadata:
      labels:
        app.kubernetes.io/name: nodejoin
        app.kubernetes.io/component: repair
    spec:
      restartPolicy: Never
      priorityClassName: system-cluster-critical
      serviceAccountName: nodejoin-repair
      # Karpenter's nodes are the ones that fail, and the cluster's DNS may be waiting for one.
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: karpenter.sh/nodepool, operator: DoesNotExist}
                  - {key: karpenter.sh/provisioner-name, operator: DoesNotExist}
      dnsPolicy: Default
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - {key: CriticalAddonsOnly, operator: Exists}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: nodejoin
          # What `make image` builds. Push it, and name your copy in an overlay.
          image: nodejoin:dev
          args:
            - repair
            - --yes
            - --allow-writes=access,iam,tags
          env:
            # Without a role of its own it must fail, not act as the node.
            - {name: AWS_EC2_METADATA_DISABLED, value: "true"}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
