{{- if .Values.networkPolicy.enabled }}
{{- /* For each component, those that may reach it. Temporal has no authentication, so nodes go through the API. */}}
{{- $callers := dict
  "postgres" (list "api" "controller" "migrate")
  "minio" (list "api" "controller")
  "temporal" (list "api" "controller")
  "controller" list
  "node" list
}}
{{- range $name, $from := $callers }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "trialfarm.metadata" (list $ $name) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "trialfarm.labels" (list $ $name) | nindent 6 }}
  policyTypes: [Ingress]
  {{- with $from }}
  ingress:
    - from:
        {{- range . }}
        - podSelector:
            matchLabels:
              {{- include "trialfarm.labels" (list $ .) | nindent 14 }}
        {{- end }}
  {{- end }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "trialfarm.metadata" (list . "api") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "trialfarm.labels" (list . "api") | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: join }]
    - ports: [{ port: http }, { port: temporal-ui }]
      {{- with .Values.networkPolicy.apiFrom }}
      from:
        - podSelector:
            matchLabels:
              {{- include "trialfarm.labels" (list $ "node") | nindent 14 }}
        {{- range . }}
        - {{ toJson . }}
        {{- end }}
      {{- end }}
{{- end }}
