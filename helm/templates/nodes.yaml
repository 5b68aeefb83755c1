{{- $farm := include "trialfarm.name" . }}
{{- $hasTls := not .Values.api.plainHttp }}
{{- range $pool := .Values.nodePools }}
{{- $name := printf "%s-node-%s" $farm $pool.name }}
{{- $file := toYaml (merge (dict "name" $name) $pool.node) }}
{{- $cache := merge dict ($pool.cache | default dict) (dict "size" "250Gi") }}
{{- $makesPods := include "trialfarm.makesPods" $pool }}
{{- $isPrivileged := eq ($pool.sandbox | default "userNamespace") "privileged" }}
{{- $resources := deepCopy ($pool.resources | default (dict "requests" (dict "cpu" "1" "memory" "5Gi"))) }}
{{- if $pool.gpus }}
{{- $resources = merge $resources (dict "limits" (dict ($pool.gpuResource | default "nvidia.com/gpu") $pool.gpus)) }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  labels:
    {{- include "trialfarm.labels" (list $ "node") | nindent 4 }}
data:
  node.yaml: |
    {{- $file | nindent 4 }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels:
    {{- include "trialfarm.labels" (list $ "node") | nindent 4 }}
spec:
  replicas: {{ hasKey $pool "replicas" | ternary $pool.replicas 1 }}
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "trialfarm.labels" (list $ "node") | nindent 6 }}
      trialfarm/pool: {{ $pool.name | quote }}
  template:
    metadata:
      labels:
        {{- include "trialfarm.labels" (list $ "node") | nindent 8 }}
        trialfarm/pool: {{ $pool.name | quote }}
      annotations:
        trialfarm/node-file: {{ sha256sum $file }}
    spec:
      {{- if $makesPods }}
      serviceAccountName: {{ $farm }}-node
      {{- else }}
      automountServiceAccountToken: false
      {{- end }}
      {{- if not $isPrivileged }}
      hostUsers: false
      {{- end }}
      # Time to save the evidence of an interrupted attempt.
      terminationGracePeriodSeconds: 120
      {{- include "trialfarm.podBasics" $ | nindent 6 }}
      {{- range $key, $value := pick $pool "nodeSelector" "tolerations" "affinity" "runtimeClassName" }}
      {{ $key }}: {{ toJson $value }}
      {{- end }}
      initContainers:
        # Only this container has the farm's token. The node gets one of its own, like any other machine.
        - name: invite
          {{- include "trialfarm.containerBasics" $ | nindent 10 }}
          args:
            - invite
            - $(POD_NAME)
            - --if-missing
            - --out=/var/lib/trialfarm/join.json
            - --address={{ $farm }}-join
            - --roles={{ join "," ($pool.node.roles | default (list "run" "grade")) }}
          env:
            - { name: POD_NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
            - { name: TRIALFARM_URL, value: '{{ ternary "https" "http" $hasTls }}://{{ $farm }}-api:{{ $.Values.api.port }}' }
            {{- if $hasTls }}
            - { name: NODE_EXTRA_CA_CERTS, value: /etc/trialfarm-authority/ca.crt }
            {{- end }}
            - name: TRIALFARM_TOKEN
              {{ include "trialfarm.fromSecret" (list $ "token") }}
          volumeMounts:
            - { name: home, mountPath: /var/lib/trialfarm }
            {{- if $hasTls }}
            - { name: authority, mountPath: /etc/trialfarm-authority, readOnly: true }
            {{- end }}
      containers:
        - name: node
          image: {{ $pool.image | default (include "trialfarm.image" $) | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          command: [tini, --, trialfarm]
          args: [node, --name=$(POD_NAME), --config=/etc/trialfarm/node.yaml, --join=/var/lib/trialfarm/join.json]
          securityContext:
            readOnlyRootFilesystem: true
            {{- if $isPrivileged }}
            privileged: true
            {{- else }}
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            procMount: Unmasked
            {{- end }}
            seccompProfile: { type: Unconfined }
            appArmorProfile: { type: Unconfined }
          env:
            - { name: POD_NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
            - { name: TRIALFARM_HOME, value: /var/lib/trialfarm }
            - { name: TRIALFARM_CACHE, value: /var/cache/trialfarm }
            - { name: HOME, value: /tmp }
            - { name: TRIALFARM_LISTEN, value: 0.0.0.0 }
            - { name: TRIALFARM_HEALTH_PORT, value: '{{ $pool.healthPort | default $.Values.healthPort }}' }
            {{- if $makesPods }}
            - { name: TRIALFARM_MODEL_NAMESPACE, value: {{ include "trialfarm.modelNamespace" $ | quote }} }
            {{- end }}
            {{- range $pool.env }}
            - {{ toJson . }}
            {{- end }}
          ports: [{ name: health, containerPort: {{ $pool.healthPort | default $.Values.healthPort }} }]
          {{- include "trialfarm.probes" (dict "port" "health" "ready" "httpGet: { path: /, port: health }") | nindent 10 }}
          resources: {{ toJson $resources }}
          volumeMounts:
            - { name: home, mountPath: /var/lib/trialfarm }
            - { name: cache, mountPath: /var/cache/trialfarm }
            - { name: config, mountPath: /etc/trialfarm }
            - { name: tmp, mountPath: /tmp }
            {{- range $pool.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - { name: config, configMap: { name: {{ $name }} } }
        - { name: tmp, emptyDir: {} }
        {{- if $hasTls }}
        - name: authority
          secret: { secretName: {{ include "trialfarm.tlsSecret" $ | quote }}, items: [{ key: ca.crt, path: ca.crt }] }
        {{- end }}
        {{- with $cache.hostPath }}
        - { name: cache, hostPath: { path: {{ quote . }}, type: Directory } }
        {{- end }}
        {{- range $pool.volumes }}
        - {{ toJson . }}
        {{- end }}
  volumeClaimTemplates:
    # Its spool, in which finished work waits out a restart.
    - metadata: { name: home }
      spec:
        {{- include "trialfarm.claim" (merge dict ($pool.home | default dict) (dict "size" "50Gi")) | nindent 8 }}
    {{- if not $cache.hostPath }}
    - metadata: { name: cache }
      spec:
        {{- include "trialfarm.claim" $cache | nindent 8 }}
    {{- end }}
{{- end }}
