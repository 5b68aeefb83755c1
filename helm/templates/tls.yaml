{{- if not (or .Values.api.plainHttp .Values.api.tlsSecret) }}
{{- $name := include "trialfarm.tlsSecret" . }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace $name).data }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "trialfarm.metadata" (list . "tls") | nindent 2 }}
type: kubernetes.io/tls
data:
  {{- if $kept }}
  {{- toYaml $kept | nindent 2 }}
  {{- else }}
  {{- $authority := genCA $name 3650 }}
  {{- $hosts := include "trialfarm.apiHosts" . | splitList "," | compact }}
  {{- $identity := genSignedCert (first $hosts) (list "127.0.0.1") $hosts 3650 $authority }}
  ca.crt: {{ b64enc $authority.Cert }}
  tls.crt: {{ b64enc $identity.Cert }}
  tls.key: {{ b64enc $identity.Key }}
  {{- end }}
{{- end }}
