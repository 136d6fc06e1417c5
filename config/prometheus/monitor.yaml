# Prometheus's account needs the ClusterRole nodejoin-metrics-reader, or any other that allows /metrics.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: nodejoin
  namespace: nodejoin-system
  labels:
    app.kubernetes.io/name: nodejoin
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: nodejoin
      app.kubernetes.io/component: operator
  endpoints:
    - port: metrics
      honorLabels: true # Or the target's label `service` would displace the one on AWS calls.
      scheme: https
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      tlsConfig:
        # The certificate is self-signed unless the operator has --metrics-cert-path.
        insecureSkipVerify: true
