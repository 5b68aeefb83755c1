# No hook: one would wait for a Postgres that the same release has yet to start. The services migrate too, under a lock.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "trialfarm.name" . }}-migrate-{{ .Release.Revision }}
  labels:
    {{- include "trialfarm.labels" (list . "migrate") | nindent 4 }}
spec:
  backoffLimit: 2
  ttlSecondsAfterFinished: 3600
  template:
    metadata:
      labels:
        {{- include "trialfarm.labels" (list . "migrate") | nindent 8 }}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      {{- include "trialfarm.podBasics" . | nindent 6 }}
      containers:
        - name: migrate
          {{- include "trialfarm.containerBasics" . | nindent 10 }}
          args: [migrate]
          env:
            {{- include "trialfarm.postgresEnv" . | nindent 12 }}
