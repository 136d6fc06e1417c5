{{- if and .Values.operator.enabled .Values.metrics.enabled }}
{{- $w := dict "root" . "component" "operator" "suffix" "-metrics" }}
{{- $metrics := .Values.metrics }}
{{- $labels := include "nodejoin.labels" . | fromYaml }}
apiVersion: v1
kind: Service
metadata: {{- include "nodejoin.metadata" $w | nindent 2 }}
spec:
  selector: {{- include "nodejoin.selector" $w | nindent 4 }}
  ports:
    - {name: metrics, port: 8443, targetPort: metrics, protocol: TCP}
{{- if $metrics.secure }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "nodejoin.name" . }}-metrics-reader
  labels: {{- toYaml $labels | nindent 4 }}
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
{{- end }}
{{- if $metrics.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "nodejoin.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (dict) $metrics.serviceMonitor.labels $labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "nodejoin.selector" $w | nindent 6 }}
  endpoints:
    - port: metrics
      honorLabels: true
      {{- if $metrics.secure }}
      scheme: https
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      tlsConfig: {{- $metrics.serviceMonitor.tlsConfig | default (dict "insecureSkipVerify" true) | toYaml | nindent 8 }}
      {{- end }}
{{- end }}
{{- if $metrics.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "nodejoin.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (dict) $metrics.prometheusRule.labels $labels | toYaml | nindent 4 }}
spec: {{- .Files.Get "files/alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- end }}
