{{- $temporal := .Values.temporal }}
{{- $stores := dict
  "postgres" (dict "values" .Values.postgres "ready" "tcpSocket: { port: main }" "more" dict)
  "minio" (dict "values" .Values.s3 "ready" "httpGet: { path: /minio/health/cluster, port: main }" "more" dict)
  "temporal" (dict "values" $temporal "ready" "httpGet: { path: /api/v1/namespaces, port: ui }" "more" (dict "ui" $temporal.uiPort "metrics" $temporal.metricsPort))
}}
{{- range $name, $store := $stores }}
{{- if $store.values.enabled }}
{{- $ports := merge (dict "main" $store.values.port) $store.more }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "trialfarm.metadata" (list $ $name) | nindent 2 }}
spec:
  serviceName: {{ include "trialfarm.name" $ }}-{{ $name }}
  selector:
    matchLabels:
      {{- include "trialfarm.labels" (list $ $name) | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "trialfarm.labels" (list $ $name) | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      {{- include "trialfarm.podBasics" $ | nindent 6 }}
      containers:
        - name: {{ $name }}
          {{- include "trialfarm.containerBasics" $ | nindent 10 }}
          args: [serve, {{ $name }}]
          env:
            {{- include (printf "trialfarm.%sEnv" $name) $ | nindent 12 }}
            - { name: TRIALFARM_LISTEN, value: 0.0.0.0 }
            - { name: TRIALFARM_HOME, value: /var/lib/trialfarm }
            - { name: HOME, value: /tmp }
          ports:
            {{- range $port, $number := $ports }}
            - { name: {{ $port }}, containerPort: {{ $number }} }
            {{- end }}
          {{- include "trialfarm.probes" (dict "port" "main" "ready" $store.ready) | nindent 10 }}
          resources: {{ toJson $store.values.resources }}
          volumeMounts:
            - { name: home, mountPath: /var/lib/trialfarm }
            - { name: tmp, mountPath: /tmp }
      volumes: [{ name: tmp, emptyDir: {} }]
  volumeClaimTemplates:
    - metadata: { name: home }
      spec:
        {{- include "trialfarm.claim" $store.values.storage | nindent 8 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "trialfarm.metadata" (list $ $name) | nindent 2 }}
spec:
  selector:
    {{- include "trialfarm.labels" (list $ $name) | nindent 4 }}
  ports:
    {{- range $port, $number := $ports }}
    - { name: {{ $port }}, port: {{ $number }}, targetPort: {{ $port }} }
    {{- end }}
{{- end }}
{{- end }}
