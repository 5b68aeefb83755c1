apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "trialfarm.metadata" (list . "controller") | nindent 2 }}
spec:
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels:
      {{- include "trialfarm.labels" (list . "controller") | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "trialfarm.labels" (list . "controller") | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      {{- include "trialfarm.podBasics" . | nindent 6 }}
      containers:
        - name: controller
          {{- include "trialfarm.containerBasics" . | nindent 10 }}
          args: [serve, controller]
          env:
            {{- include "trialfarm.storesEnv" . | nindent 12 }}
            - { name: TRIALFARM_LISTEN, value: 0.0.0.0 }
            - { name: TRIALFARM_HEALTH_PORT, value: '{{ .Values.healthPort }}' }
          ports: [{ name: health, containerPort: {{ .Values.healthPort }} }]
          {{- include "trialfarm.probes" (dict "port" "health" "ready" "httpGet: { path: /, port: health }") | nindent 10 }}
          resources: {{ toJson .Values.controller.resources }}
          volumeMounts:
            {{- include "trialfarm.serviceMounts" . | nindent 12 }}
      volumes:
        {{- include "trialfarm.serviceVolumes" . | nindent 8 }}
