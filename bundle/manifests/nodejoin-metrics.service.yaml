# Generated from config/manager by `make generate`. Do not edit.
apiVersion: v1
kind: Service
metadata:
  name: nodejoin-metrics
  labels:
    app.kubernetes.io/name: nodejoin
    app.kubernetes.io/component: operator
spec:
  selector:
    app.kubernetes.io/name: nodejoin
    app.kubernetes.io/component: operator
  ports:
    - {name: metrics, port: 8443, targetPort: metrics, protocol: TCP}
