{{- if not .Values.existingSecret }}
{{- $name := include "trialfarm.name" . }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels:
    {{- include "trialfarm.labels" (list . "secret") | nindent 4 }}
  annotations:
    # The volumes outlive an uninstall, and cannot be read without it.
    helm.sh/resource-policy: keep
data:
  {{- range list "token" "readOnlyToken" "sealKey" "postgresPassword" }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 48 | b64enc) }}
  {{- end }}
  {{- if not .Values.postgres.enabled }}
  databaseUrl: {{ required "postgres.url is needed when postgres.enabled is false" .Values.postgres.url | b64enc }}
  {{- end }}
  {{- if .Values.s3.enabled }}
  s3AccessKey: {{ b64enc "trialfarm" }}
  s3SecretKey: {{ get $kept "s3SecretKey" | default (randAlphaNum 40 | b64enc) }}
  {{- else }}
  s3AccessKey: {{ required "s3.accessKey is needed when s3.enabled is false" .Values.s3.accessKey | b64enc }}
  s3SecretKey: {{ required "s3.secretKey is needed when s3.enabled is false" .Values.s3.secretKey | b64enc }}
  {{- end }}
{{- end }}
