apiVersion: v1
kind: Namespace
metadata:
  name: nodejoin-system
  labels:
    app.kubernetes.io/name: nodejoin
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
