apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodejoin-report
  namespace: nodejoin-system
  labels:
    app.kubernetes.io/name: nodejoin
