{{/* Short enough for a CronJob's name, with its suffix. */}}
{{- define "nodejoin.name" -}}
{{- $name := ternary .Release.Name (printf "%s-nodejoin" .Release.Name) (contains "nodejoin" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 45 | trimSuffix "-" -}}
{{- end }}

{{- define "nodejoin.labels" -}}
app.kubernetes.io/name: nodejoin
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/*
The templates below take a workload: a dict of root (the chart's context), component (operator,
repair or report), values (that workload's own) and suffix (of its objects' names).
*/}}

{{- define "nodejoin.selector" -}}
app.kubernetes.io/name: nodejoin
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .component }}
{{- end }}

{{- define "nodejoin.metadata" -}}
name: {{ include "nodejoin.name" .root }}{{ .suffix }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "nodejoin.labels" .root | nindent 2 }}
  app.kubernetes.io/component: {{ .component }}
{{- end }}

{{- define "nodejoin.serviceAccount" -}}
{{- .values.serviceAccount.name | default (print (include "nodejoin.name" .root) .suffix) | quote -}}
{{- end }}

{{- define "nodejoin.guards" -}}
{{- with .values.allowWrites }}
- --allow-writes={{ join "," . }}
{{- with $.values.allowedRoles }}
- {{ print "--allowed-roles=" (join "," .) | quote }}
{{- end }}
- {{ print "--allowed-tag-keys=" (join "," $.values.allowedTagKeys) | quote }}
{{- end }}
{{- end }}
