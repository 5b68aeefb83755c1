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
{{- if or .apiKeySecret .tls.enabled .tls.caSecret .tls.clientSecret .tls.serverName }}
{{- fail "temporal.tls and temporal.apiKeySecret are for an external Temporal: set temporal.enabled to false" }}
{{- end -}}
- { name: TRIALFARM_TEMPORAL_ADDRESS, value: '{{ $host }}:{{ .port }}' }
- { name: TRIALFARM_TEMPORAL_UI_URL, value: 'http://{{ $host }}:{{ .uiPort }}' }
- { name: TRIALFARM_TEMPORAL_METRICS_URL, value: 'http://{{ $host }}:{{ .metricsPort }}/metrics' }
{{- else -}}
- { name: TRIALFARM_TEMPORAL_ADDRESS, value: {{ required "temporal.address is needed when temporal.enabled is false" .address | quote }} }
- { name: TRIALFARM_TEMPORAL_NAMESPACE, value: {{ .namespace | quote }} }
- { name: TRIALFARM_TEMPORAL_UI_URL, value: {{ .uiUrl | quote }} }
- { name: TRIALFARM_TEMPORAL_METRICS_URL, value: {{ .metricsUrl | quote }} }
{{- if kindIs "bool" .tls.enabled }}
- { name: TRIALFARM_TEMPORAL_TLS, value: '{{ .tls.enabled }}' }
{{- end }}
{{- if .tls.caSecret }}
- { name: TRIALFARM_TEMPORAL_CA_FILE, value: /etc/temporal/ca/ca.crt }
{{- end }}
{{- if .tls.clientSecret }}
- { name: TRIALFARM_TEMPORAL_CERT_FILE, value: /etc/temporal/client/tls.crt }
- { name: TRIALFARM_TEMPORAL_KEY_FILE, value: /etc/temporal/client/tls.key }
{{- end }}
{{- with .tls.serverName }}
- { name: TRIALFARM_TEMPORAL_SERVER_NAME, value: {{ quote . }} }
{{- end }}
{{- with .apiKeySecret }}
- name: TRIALFARM_TEMPORAL_API_KEY
  valueFrom: { secretKeyRef: { name: {{ quote . }}, key: apiKey } }
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{/* These two are for the pods of the API and the controller. */}}

{{- define "trialfarm.serviceMounts" -}}
- { name: tmp, mountPath: /tmp }
{{- if .Values.temporal.tls.caSecret }}
- { name: temporal-ca, mountPath: /etc/temporal/ca, readOnly: true }
{{- end }}
{{- if .Values.temporal.tls.clientSecret }}
- { name: temporal-client, mountPath: /etc/temporal/client, readOnly: true }
{{- end }}
{{- end }}

{{- define "trialfarm.serviceVolumes" -}}
- { name: tmp, emptyDir: {} }
{{- with .Values.temporal.tls.caSecret }}
- { name: temporal-ca, secret: { secretName: {{ quote . }}, items: [{ key: ca.crt, path: ca.crt }] } }
{{- end }}
{{- with .Values.temporal.tls.clientSecret }}
- { name: temporal-client, secret: { secretName: {{ quote . }} } }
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
