{{- define "trialfarm.monitoringMetadata" -}}
{{ include "trialfarm.metadata" (list . "monitoring") }}
  {{- range $key, $value := .Values.monitoring.labels }}
  {{ $key }}: {{ quote $value }}
  {{- end }}
{{- end }}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "trialfarm.monitoringMetadata" . | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "trialfarm.labels" (list . "api") | nindent 6 }}
  endpoints:
    - port: http
      interval: 15s
      {{- if not .Values.api.plainHttp }}
      scheme: https
      tlsConfig:
        serverName: {{ include "trialfarm.name" . }}-api
        ca: { secret: { name: {{ include "trialfarm.tlsSecret" . | quote }}, key: ca.crt } }
      {{- end }}
      authorization:
        credentials: { name: {{ include "trialfarm.secret" . }}, key: readOnlyToken }
{{- end }}
{{- if .Values.monitoring.alertRules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "trialfarm.monitoringMetadata" . | nindent 2 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "trialfarm.monitoringMetadata" . | nindent 2 }}
    grafana_dashboard: '1'
data:
  trialfarm.json: {{ .Files.Get "files/board.json" | fromJson | toRawJson | quote }}
{{- end }}
