{{- range $name, $spec := .Values.policies }}
---
apiVersion: nodejoin.io/v1alpha1
kind: NodeJoinPolicy
metadata:
  name: {{ quote $name }}
  labels: {{- include "nodejoin.labels" $ | nindent 4 }}
spec: {{- toYaml $spec | nindent 2 }}
{{- end }}
