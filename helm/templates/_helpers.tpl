{{- define "trialfarm.name" -}}
{{- if contains "trialfarm" .Release.Name }}{{ .Release.Name | trunc 30 | trimSuffix "-" }}
{{- else }}{{ .Release.Name | trunc 20 | trimSuffix "-" }}-trialfarm{{ end -}}
{{- end }}

{{- define "trialfarm.secret" -}}
{{ .Values.existingSecret | default (include "trialfarm.name" .) }}
{{- end }}

{{- define "trialfarm.tlsSecret" -}}
{{ .Values.api.tlsSecret | default (printf "%s-tls" (include "trialfarm.name" .)) }}
{{- end }}

{{/* The names of the API's service, with commas between. */}}
{{- define "trialfarm.apiHosts" -}}
{{- $name := printf "%s-api" (include "trialfarm.name" .) -}}
{{- $long := printf "%s.%s" $name .Release.Namespace -}}
{{ $name }},{{ $long }},{{ $long }}.svc,{{ $long }}.svc.cluster.local
{{- end }}

{{- define "trialfarm.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{- define "trialfarm.modelNamespace" -}}
{{ .Values.models.namespace | default (printf "%s-%s-models" .Release.Name .Release.Namespace | trunc 63 | trimSuffix "-") }}
{{- end }}

{{/* Of a pool. Empty if it has no engine of that kind. */}}
{{- define "trialfarm.makesPods" -}}
{{- range .node.engines }}{{ if eq (lower .kind) "kubernetes" }}true{{ end }}{{ end -}}
{{- end }}

{{/* These take a list of the root and a component or key. */}}

{{- define "trialfarm.labels" -}}
app.kubernetes.io/name: trialfarm
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "trialfarm.metadata" -}}
name: {{ include "trialfarm.name" (first .) }}-{{ last . }}
labels:
  {{- include "trialfarm.labels" . | nindent 2 }}
{{- end }}

{{- define "trialfarm.fromSecret" -}}
valueFrom: { secretKeyRef: { name: {{ include "trialfarm.secret" (first .) }}, key: {{ last . }} } }
{{- end }}

{{- define "trialfarm.postgresEnv" -}}
{{- if .Values.postgres.enabled -}}
- name: POSTGRES_PASSWORD
  {{ include "trialfarm.fromSecret" (list . "postgresPassword") }}
- name: TRIALFARM_DATABASE_URL
  value: postgresql://trialfarm:$(POSTGRES_PASSWORD)@{{ include "trialfarm.name" . }}-postgres:{{ .Values.postgres.port }}/postgres
{{- else -}}
- name: TRIALFARM_DATABASE_URL
  {{ include "trialfarm.fromSecret" (list . "databaseUrl") }}
{{- end }}
{{- end }}

{{- define "trialfarm.minioEnv" -}}
{{- $s3 := .Values.s3 -}}
- name: TRIALFARM_S3_URL
  {{- if $s3.enabled }}
  value: http://{{ include "trialfarm.name" . }}-minio:{{ $s3.port }}
  {{- else }}
  value: {{ required "s3.url is needed when s3.enabled is false" $s3.url | quote }}
  {{- end }}
- name: TRIALFARM_S3_ACCESS_KEY
  {{ include "trialfarm.fromSecret" (list . "s3AccessKey") }}
- name: TRIALFARM_S3_SECRET_KEY
  {{ include "trialfarm.fromSecret" (list . "s3SecretKey") }}
- { name: TRIALFARM_S3_BUCKET, value: {{ $s3.bucket | quote }} }
- { name: TRIALFARM_S3_REGION, value: {{ $s3.region | quote }} }
{{- end }}

{{- define "trialfarm.temporalEnv" -}}
{{- $host := printf "%s-temporal" (include "trialfarm.name" .) -}}
{{- with .Values.temporal -}}
{{- if .enabled -}}
- { name: TRIALFARM_TEMPORAL_ADDRESS, value: '{{ $host }}:{{ .port }}' }
- { name: TRIALFARM_TEMPORAL_UI_URL, value: 'http://{{ $host }}:{{ .uiPort }}' }
- { name: TRIALFARM_TEMPORAL_METRICS_URL, value: 'http://{{ $host }}:{{ .metricsPort }}/metrics' }
{{- else -}}
- { name: TRIALFARM_TEMPORAL_ADDRESS, value: {{ required "temporal.address is needed when temporal.enabled is false" .address | quote }} }
- { name: TRIALFARM_TEMPORAL_NAMESPACE, value: {{ .namespace | quote }} }
- { name: TRIALFARM_TEMPORAL_UI_URL, value: {{ .uiUrl | quote }} }
- { name: TRIALFARM_TEMPORAL_METRICS_URL, value: {{ .metricsUrl | quote }} }
{{- end }}
{{- end }}
{{- end }}

{{- define "trialfarm.storesEnv" -}}
{{ include "trialfarm.postgresEnv" . }}
{{ include "trialfarm.minioEnv" . }}
{{ include "trialfarm.temporalEnv" . }}
- name: TRIALFARM_SEAL_KEY
  {{ include "trialfarm.fromSecret" (list . "sealKey") }}
{{- end }}

{{- define "trialfarm.podBasics" -}}
enableServiceLinks: false
{{- with .Values.imagePullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
securityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
{{- end }}

{{- define "trialfarm.containerBasics" -}}
image: {{ include "trialfarm.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
command: [tini, --, trialfarm]
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}

{{/* Takes `ready`, a probe's action, and the port. A service whose store is down is unready, and a restart would not help. */}}
{{- define "trialfarm.probes" -}}
startupProbe: { tcpSocket: { port: {{ .port }} }, periodSeconds: 2, failureThreshold: 450 }
readinessProbe: { {{ .ready }}, periodSeconds: 5, timeoutSeconds: 10, failureThreshold: 12 }
livenessProbe: { tcpSocket: { port: {{ .port }} }, periodSeconds: 20, failureThreshold: 6 }
{{- end }}

{{- define "trialfarm.claim" -}}
accessModes: [ReadWriteOnce]
{{- with .storageClass }}
storageClassName: {{ . | quote }}
{{- end }}
resources: { requests: { storage: {{ .size }} } }
{{- end }}
