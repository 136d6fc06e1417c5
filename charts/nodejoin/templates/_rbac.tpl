{{/*
A workload's account, with the roles in its dict and one more for each kind of write that reaches
Kubernetes. The rules are copies of config/rbac.
*/}}
{{- define "nodejoin.rbac" -}}
{{- $account := .values.serviceAccount }}
{{- if $account.create }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "nodejoin.serviceAccount" . }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels: {{- include "nodejoin.labels" .root | nindent 4 }}
  {{- $annotations := deepCopy $account.annotations }}
  {{- with $account.roleArn }}{{ $_ := set $annotations "eks.amazonaws.com/role-arn" . }}{{ end }}
  {{- with $annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{- $roles := .roles }}
{{- $writes := .values.allowWrites | default list }}
{{- if and (has "access" $writes) .root.Values.awsAuthWriter }}{{ $roles = append $roles "aws-auth-writer" }}{{ end }}
{{- if has "recheck" $writes }}{{ $roles = append $roles "class-annotator" }}{{ end }}
{{- range $roles }}
{{- $role := $.root.Files.Get (printf "files/rbac/%s.yaml" .) | fromYaml }}
{{- $name := print (include "nodejoin.name" $.root) "-" . $.suffix }}
{{- $metadata := dict "name" $name "labels" (include "nodejoin.labels" $.root | fromYaml) }}
{{- with $role.metadata.namespace }}
{{- $_ := set $metadata "namespace" (ternary $.root.Release.Namespace . (eq . "nodejoin-system")) }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role.kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- toYaml $role.rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role.kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $role.kind }}
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "nodejoin.serviceAccount" $ }}
    namespace: {{ $.root.Release.Namespace | quote }}
{{- end }}
{{- end }}
