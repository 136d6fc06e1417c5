# A Job fails when there is drift, and its log is the report.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nodejoin-report
  namespace: nodejoin-system
  labels:
    app.kubernetes.io/name: nodejoin
    app.kubernetes.io/component: report
spec:
  schedule: "17 * * * *"
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 600
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 3
  jobTemplate:
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: 600
      template:
        metadata:
          labels:
            app.kubernetes.io/name: nodejoin
            app.kubernetes.io/component: report
        spec:
          restartPolicy: Never
          serviceAccountName: nodejoin-report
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
                - plan
                - --output=text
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
