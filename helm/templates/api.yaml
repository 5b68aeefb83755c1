{{- $api := .Values.api -}}
{{- $scheme := ternary "http" "https" $api.plainHttp -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "trialfarm.metadata" (list . "api") | nindent 2 }}
spec:
  # Rate limits and viewers' questions are in its memory.
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels:
      {{- include "trialfarm.labels" (list . "api") | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "trialfarm.labels" (list . "api") | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      {{- include "trialfarm.podBasics" . | nindent 6 }}
      containers:
        - name: api
          {{- include "trialfarm.containerBasics" . | nindent 10 }}
          args: [serve, api]
          env:
            {{- include "trialfarm.storesEnv" . | nindent 12 }}
            - name: TRIALFARM_TOKEN
              {{ include "trialfarm.fromSecret" (list . "token") }}
            - name: TRIALFARM_READ_ONLY_TOKEN
              {{ include "trialfarm.fromSecret" (list . "readOnlyToken") }}
            - { name: TRIALFARM_LISTEN, value: 0.0.0.0 }
            - name: TRIALFARM_ALLOWED_HOSTS
              value: {{ append $api.allowedHosts (include "trialfarm.apiHosts" .) | join "," | quote }}
            {{- if $api.plainHttp }}
            - { name: TRIALFARM_PLAIN_HTTP, value: 'true' }
            {{- else }}
            - { name: TRIALFARM_TLS_CERT_FILE, value: /etc/trialfarm-tls/tls.crt }
            - { name: TRIALFARM_TLS_KEY_FILE, value: /etc/trialfarm-tls/tls.key }
            {{- end }}
            - { name: TRIALFARM_API_PORT, value: '{{ $api.port }}' }
            - { name: TRIALFARM_GATE_PORT, value: '{{ .Values.join.port }}' }
            - { name: TRIALFARM_SHARED_UI_PORT, value: '{{ $api.temporalUiPort }}' }
            - { name: TRIALFARM_PUBLIC_URL, value: {{ $api.publicUrl | quote }} }
            - { name: TRIALFARM_PUBLIC_TEMPORAL_UI_URL, value: {{ $api.publicTemporalUiUrl | quote }} }
            {{- with .Values.huggingFace.endpoint }}
            - { name: HF_ENDPOINT, value: {{ quote . }} }
            {{- end }}
            {{- with .Values.huggingFace.tokenSecret }}
            - name: HF_TOKEN
              valueFrom: { secretKeyRef: { name: {{ quote . }}, key: HF_TOKEN } }
            {{- end }}
            # For `kubectl exec ... trialfarm`.
            - { name: TRIALFARM_URL, value: 'http://127.0.0.1:{{ $api.port }}' }
          ports:
            - { name: http, containerPort: {{ $api.port }} }
            - { name: temporal-ui, containerPort: {{ $api.temporalUiPort }} }
            - { name: join, containerPort: {{ .Values.join.port }} }
          {{- include "trialfarm.probes" (dict "port" "http" "ready" (printf "httpGet: { path: /health, port: http, scheme: %s }" (ternary "HTTP" "HTTPS" $api.plainHttp))) | nindent 10 }}
          resources: {{ toJson $api.resources }}
          volumeMounts:
            {{- include "trialfarm.serviceMounts" . | nindent 12 }}
            {{- if not $api.plainHttp }}
            - { name: tls, mountPath: /etc/trialfarm-tls, readOnly: true }
            {{- end }}
      volumes:
        {{- include "trialfarm.serviceVolumes" . | nindent 8 }}
        {{- if not $api.plainHttp }}
        - { name: tls, secret: { secretName: {{ include "trialfarm.tlsSecret" . | quote }} } }
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "trialfarm.metadata" (list . "api") | nindent 2 }}
spec:
  type: {{ $api.serviceType }}
  selector:
    {{- include "trialfarm.labels" (list . "api") | nindent 4 }}
  ports:
    - { name: http, port: {{ $api.port }}, targetPort: http, appProtocol: {{ $scheme }} }
    - { name: temporal-ui, port: {{ $api.temporalUiPort }}, targetPort: temporal-ui, appProtocol: {{ $scheme }} }
---
apiVersion: v1
kind: Service
metadata:
  {{- include "trialfarm.metadata" (list . "join") | nindent 2 }}
spec:
  type: {{ .Values.join.serviceType }}
  selector:
    {{- include "trialfarm.labels" (list . "api") | nindent 4 }}
  ports:
    - name: join
      port: {{ .Values.join.port }}
      targetPort: join
      {{- if eq .Values.join.serviceType "NodePort" }}
      # A join file names one port for every address.
      nodePort: {{ .Values.join.port }}
      {{- end }}
