---
# Source: trialfarm/templates/network.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: trialfarm-controller
  labels:
    app.kubernetes.io/name: trialfarm
    app.kubernetes.io/instance: "trialfarm"
    app.kubernetes.io/component: controller
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: trialfarm
      app.kubernetes.io/instance: "trialfarm"
      app.kubernetes.io/component: controller
  policyTypes: [Ingress]
---
# Source: trialfarm/templates/network.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: trialfarm-minio
  labels:
    app.kubernetes.io/name: trialfarm
    app.kubernetes.io/instance: "trialfarm"
    app.kubernetes.io/component: minio
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: trialfarm
      app.kubernetes.io/instance: "trialfarm"
      app.kubernetes.io/component: minio
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: trialfarm
              app.kubernetes.io/instance: "trialfarm"
              app.kubernetes.io/component: api
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: trialfarm
              app.kubernetes.io/instance: "trialfarm"
              app.kubernetes.io/component: controller
---
# Source: trialfarm/templates/network.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: trialfarm-node
  labels:
    app.kubernetes.io/name: trialfarm
    app.kubernetes.io/instance: "trialfarm"
    app.kubernetes.io/component: node
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: trialfarm
      app.kubernetes.io/instance: "trialfarm"
      app.kubernetes.io/component: node
  policyTypes: [Ingress]
---
# Source: trialfarm/templates/network.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: trialfarm-postgres
  labels:
    app.kubernetes.io/name: trialfarm
    app.kubernetes.io/instance: "trialfarm"
    app.kubernetes.io/component: postgres
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: trialfarm
      app.kubernetes.io/instance: "trialfarm"
      app.kubernetes.io/component: postgres
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: trialfarm
              app.kubernetes.io/instance: "trialfarm"
              app.kubernetes.io/component: api
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: trialfarm
              app.kubernetes.io/instance: "trialfarm"
              app.kubernetes.io/component: controller
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: trialfarm
              app.kubernetes.io/instance: "trialfarm"
              app.kubernetes.io/component: migrate
---
# Source: trialfarm/templates/network.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: trialfarm-temporal
  labels:
    app.kubernetes.io/name: trialfarm
    app.kubernetes.io/instance: "trialfarm"
    app.kubernetes.io/component: temporal
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: trialfarm
      app.kubernetes.io/instance: "trialfarm"
      app.kubernetes.io/component: temporal
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: trialfarm
              app.kubernetes.io/instance: "trialfarm"
              app.kubernetes.io/component: api
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: trialfarm
              app.kubernetes.io/instance: "trialfarm"
              app.kubernetes.io/component: controller
---
# Source: trialfarm/templates/network.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: trialfarm-api
  labels:
    app.kubernetes.io/name: trialfarm
    app.kubernetes.io/instance: "trialfarm"
    app.kubernetes.io/component: api
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: trialfarm
      app.kubernetes.io/instance: "trialfarm"
      app.kubernetes.io/component: api
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: join }]
    - ports: [{ port: http }, { port: temporal-ui }]

---
# Source: trialfarm/templates/nodes.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: trialfarm-node-scripted
  labels:
    app.kubernetes.io/name: trialfarm
    app.kubernetes.io/instance: "trialfarm"
    app.kubernetes.io/component: node
data:
  node.yaml: |
    engines:
      scripted:
        kind: scripted
    name: trialfarm-node-scripted
---
# Source: trialfarm/templates/api.yaml
apiVersion: v1
kind: Service
metadata:
  name: trialfarm-api
  labels:
    app.kubernetes.io/name: trialfarm
    app.kubernetes.io/instance: "trialfarm"
    app.kubernetes.io/component: api
spec:
  type: ClusterIP
  selector:
    app.kubernetes.io/name: trialfarm
    app.kubernetes.io/instance: "trialfarm"
    app.kubernetes.io/component: api
  ports:
    - { name: http, port: 8080, targetPort: http, appProtocol: https }
    - { name: temporal-ui, port: 8233, targetPort: temporal-ui, appProtocol: https }
---
# Source: trialfarm/templates/api.yaml
apiVersion: v1
kind: Service
metadata:
  name: trialfarm-join
  labels:
    app.kubernetes.io/name: trialfarm
    app.kubernetes.io/instance: "trialfarm"
    app.kubernetes.io/component: join
spec:
  type: ClusterIP
  selector:
    app.kubernetes.io/name: trialfarm
    app.kubernetes.io/instance: "trialfarm"
    app.kubernetes.io/component: api
  ports:
    - name: join
      port: 30443
      targetPort: join

---
# Source: trialfarm/templates/stores.yaml
apiVersion: v1
kind: Service
metadata:
  name: trialfarm-minio
  labels:
    app.kubernetes.io/name: trialfarm
    app.kubernetes.io/instance: "trialfarm"
    app.kubernetes.io/component: minio
spec:
  selector:
    app.kubernetes.io/name: trialfarm
    app.kubernetes.io/instance: "trialfarm"
    app.kubernetes.io/component: minio
  ports:
    - { name: main, port: 9000, targetPort: main }
---
# Source: trialfarm/templates/stores.yaml
apiVersion: v1
kind: Service
metadata:
  name: trialfarm-postgres
  labels:
    app.kubernetes.io/name: trialfarm
    app.kubernetes.io/instance: "trialfarm"
    app.kubernetes.io/component: postgres
spec:
  selector:
    app.kubernetes.io/name: trialfarm
    app.kubernetes.io/instance: "trialfarm"
    app.kubernetes.io/component: postgres
  ports:
    - { name: main, port: 5432, targetPort: main }
---
# Source: trialfarm/templates/stores.yaml
apiVersion: v1
kind: Service
metadata:
  name: trialfarm-temporal
  labels:
    app.kubernetes.io/name: trialfarm
    app.kubernetes.io/instance: "trialfarm"
    app.kubernetes.io/component: temporal
spec:
  selector:
    app.kubernetes.io/name: trialfarm
    app.kubernetes.io/instance: "trialfarm"
    app.kubernetes.io/component: temporal
  ports:
    - { name: main, port: 7233, targetPort: main }
    - { name: metrics, port: 9090, targetPort: metrics }
    - { name: ui, port: 8234, targetPort: ui }

---
# Source: trialfarm/templates/api.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: trialfarm-api
  labels:
    app.kubernetes.io/name: trialfarm
    app.kubernetes.io/instance: "trialfarm"
    app.kubernetes.io/component: api
spec:
  # Rate limits and viewers' questions are in its memory.
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels:
      app.kubernetes.io/name: trialfarm
      app.kubernetes.io/instance: "trialfarm"
      app.kubernetes.io/component: api
  template:
    metadata:
      labels:
        app.kubernetes.io/name: trialfarm
        app.kubernetes.io/instance: "trialfarm"
        app.kubernetes.io/component: api
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: api
          image: "trialfarm:0.2.0"
          imagePullPolicy: IfNotPresent
          command: [tini, --, trialfarm]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          args: [serve, api]
          env:
            - name: POSTGRES_PASSWORD
              valueFrom: { secretKeyRef: { name: trialfarm, key: postgresPassword } }
            - name: TRIALFARM_DATABASE_URL
              value: postgresql://trialfarm:$(POSTGRES_PASSWORD)@trialfarm-postgres:5432/postgres
            - name: TRIALFARM_S3_URL
              value: http://trialfarm-minio:9000
            - name: TRIALFARM_S3_ACCESS_KEY
              valueFrom: { secretKeyRef: { name: trialfarm, key: s3AccessKey } }
            - name: TRIALFARM_S3_SECRET_KEY
              valueFrom: { secretKeyRef: { name: trialfarm, key: s3SecretKey } }
            - { name: TRIALFARM_S3_BUCKET, value: "trialfarm" }
            - { name: TRIALFARM_S3_REGION, value: "" }
            - { name: TRIALFARM_TEMPORAL_ADDRESS, value: 'trialfarm-temporal:7233' }
            - { name: TRIALFARM_TEMPORAL_UI_URL, value: 'http://trialfarm-temporal:8234' }
            - { name: TRIALFARM_TEMPORAL_METRICS_URL, value: 'http://trialfarm-temporal:9090/metrics' }
            - name: TRIALFARM_SEAL_KEY
              valueFrom: { secretKeyRef: { name: trialfarm, key: sealKey } }
            - name: TRIALFARM_TOKEN
              valueFrom: { secretKeyRef: { name: trialfarm, key: token } }
            - name: TRIALFARM_READ_ONLY_TOKEN
              valueFrom: { secretKeyRef: { name: trialfarm, key: readOnlyToken } }
            - { name: TRIALFARM_LISTEN, value: 0.0.0.0 }
            - name: TRIALFARM_ALLOWED_HOSTS
              value: "trialfarm-api,trialfarm-api.trialfarm,trialfarm-api.trialfarm.svc,trialfarm-api.trialfarm.svc.cluster.local"
            - { name: TRIALFARM_TLS_CERT_FILE, value: /etc/trialfarm-tls/tls.crt }
            - { name: TRIALFARM_TLS_KEY_FILE, value: /etc/trialfarm-tls/tls.key }
            - { name: TRIALFARM_API_PORT, value: '8080' }
            - { name: TRIALFARM_GATE_PORT, value: '30443' }
            - { name: TRIALFARM_SHARED_UI_PORT, value: '8233' }
            - { name: TRIALFARM_PUBLIC_URL, value: "http://127.0.0.1:8080" }
            - { name: TRIALFARM_PUBLIC_TEMPORAL_UI_URL, value: "http://127.0.0.1:8233" }
            # For `kubectl exec ... trialfarm`.
            - { name: TRIALFARM_URL, value: 'http://127.0.0.1:8080' }
          ports:
            - { name: http, containerPort: 8080 }
            - { name: temporal-ui, containerPort: 8233 }
            - { name: join, containerPort: 30443 }
          startupProbe: { tcpSocket: { port: http }, periodSeconds: 2, failureThreshold: 450 }
          readinessProbe: { httpGet: { path: /health, port: http, scheme: HTTPS }, periodSeconds: 5, timeoutSeconds: 10, failureThreshold: 12 }
          livenessProbe: { tcpSocket: { port: http }, periodSeconds: 20, failureThreshold: 6 }
          resources: {"requests":{"cpu":"250m","memory":"512Mi"}}
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            - { name: tls, mountPath: /etc/trialfarm-tls, readOnly: true }
      volumes:
        - { name: tmp, emptyDir: {} }
        - { name: tls, secret: { secretName: "trialfarm-tls" } }
---
# Source: trialfarm/templates/controller.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: trialfarm-controller
  labels:
    app.kubernetes.io/name: trialfarm
    app.kubernetes.io/instance: "trialfarm"
    app.kubernetes.io/component: controller
spec:
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels:
      app.kubernetes.io/name: trialfarm
      app.kubernetes.io/instance: "trialfarm"
      app.kubernetes.io/component: controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: trialfarm
        app.kubernetes.io/instance: "trialfarm"
        app.kubernetes.io/component: controller
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: controller
          image: "trialfarm:0.2.0"
          imagePullPolicy: IfNotPresent
          command: [tini, --, trialfarm]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          args: [serve, controller]
          env:
            - name: POSTGRES_PASSWORD
              valueFrom: { secretKeyRef: { name: trialfarm, key: postgresPassword } }
            - name: TRIALFARM_DATABASE_URL
              value: postgresql://trialfarm:$(POSTGRES_PASSWORD)@trialfarm-postgres:5432/postgres
            - name: TRIALFARM_S3_URL
              value: http://trialfarm-minio:9000
            - name: TRIALFARM_S3_ACCESS_KEY
              valueFrom: { secretKeyRef: { name: trialfarm, key: s3AccessKey } }
            - name: TRIALFARM_S3_SECRET_KEY
              valueFrom: { secretKeyRef: { name: trialfarm, key: s3SecretKey } }
            - { name: TRIALFARM_S3_BUCKET, value: "trialfarm" }
            - { name: TRIALFARM_S3_REGION, value: "" }
            - { name: TRIALFARM_TEMPORAL_ADDRESS, value: 'trialfarm-temporal:7233' }
            - { name: TRIALFARM_TEMPORAL_UI_URL, value: 'http://trialfarm-temporal:8234' }
            - { name: TRIALFARM_TEMPORAL_METRICS_URL, value: 'http://trialfarm-temporal:9090/metrics' }
            - name: TRIALFARM_SEAL_KEY
              valueFrom: { secretKeyRef: { name: trialfarm, key: sealKey } }
            - { name: TRIALFARM_LISTEN, value: 0.0.0.0 }
            - { name: TRIALFARM_HEALTH_PORT, value: '8081' }
          ports: [{ name: health, containerPort: 8081 }]
          startupProbe: { tcpSocket: { port: health }, periodSeconds: 2, failureThreshold: 450 }
          readinessProbe: { httpGet: { path: /, port: health }, periodSeconds: 5, timeoutSeconds: 10, failureThreshold: 12 }
          livenessProbe: { tcpSocket: { port: health }, periodSeconds: 20, failureThreshold: 6 }
          resources: {"requests":{"cpu":"250m","memory":"512Mi"}}
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }

---
# Source: trialfarm/templates/nodes.yaml
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: trialfarm-node-scripted
  labels:
    app.kubernetes.io/name: trialfarm
    app.kubernetes.io/instance: "trialfarm"
    app.kubernetes.io/component: node
spec:
  replicas: 1
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: trialfarm
      app.kubernetes.io/instance: "trialfarm"
      app.kubernetes.io/component: node
      trialfarm/pool: "scripted"
  template:
    metadata:
      labels:
        app.kubernetes.io/name: trialfarm
        app.kubernetes.io/instance: "trialfarm"
        app.kubernetes.io/component: node
        trialfarm/pool: "scripted"
      annotations:
        trialfarm/node-file: 456ed5a822d5b971e49c5687b73c68ad4b10ae636dd926b7cfe610eb49cef192
    spec:
      automountServiceAccountToken: false
      hostUsers: false
      # Time to save the evidence of an interrupted attempt.
      terminationGracePeriodSeconds: 120
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      initContainers:
        # Only this container has the farm's token. The node gets one of its own, like any other machine.
        - name: invite
          image: "trialfarm:0.2.0"
          imagePullPolicy: IfNotPresent
          command: [tini, --, trialfarm]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          args:
            - invite
            - $(POD_NAME)
            - --if-missing
            - --out=/var/lib/trialfarm/join.json
            - --address=trialfarm-join
            - --roles=run,grade
          env:
            - { name: POD_NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
            - { name: TRIALFARM_URL, value: 'https://trialfarm-api:8080' }
            - { name: NODE_EXTRA_CA_CERTS, value: /etc/trialfarm-authority/ca.crt }
            - name: TRIALFARM_TOKEN
              valueFrom: { secretKeyRef: { name: trialfarm, key: token } }
          volumeMounts:
            - { name: home, mountPath: /var/lib/trialfarm }
            - { name: authority, mountPath: /etc/trialfarm-authority, readOnly: true }
      containers:
        - name: node
          image: "trialfarm:0.2.0"
          imagePullPolicy: IfNotPresent
          command: [tini, --, trialfarm]
          args: [node, --name=$(POD_NAME), --config=/etc/trialfarm/node.yaml, --join=/var/lib/trialfarm/join.json]
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            procMount: Unmasked
            seccompProfile: { type: Unconfined }
            appArmorProfile: { type: Unconfined }
          env:
            - { name: POD_NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
            - { name: TRIALFARM_HOME, value: /var/lib/trialfarm }
            - { name: TRIALFARM_CACHE, value: /var/cache/trialfarm }
            - { name: HOME, value: /tmp }
            - { name: TRIALFARM_LISTEN, value: 0.0.0.0 }
            - { name: TRIALFARM_HEALTH_PORT, value: '8081' }
          ports: [{ name: health, containerPort: 8081 }]
          startupProbe: { tcpSocket: { port: health }, periodSeconds: 2, failureThreshold: 450 }
          readinessProbe: { httpGet: { path: /, port: health }, periodSeconds: 5, timeoutSeconds: 10, failureThreshold: 12 }
          livenessProbe: { tcpSocket: { port: health }, periodSeconds: 20, failureThreshold: 6 }
          resources: {"requests":{"cpu":"1","memory":"5Gi"}}
          volumeMounts:
            - { name: home, mountPath: /var/lib/trialfarm }
            - { name: cache, mountPath: /var/cache/trialfarm }
            - { name: config, mountPath: /etc/trialfarm }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: config, configMap: { name: trialfarm-node-scripted } }
        - { name: tmp, emptyDir: {} }
        - name: authority
          secret: { secretName: "trialfarm-tls", items: [{ key: ca.crt, path: ca.crt }] }
  volumeClaimTemplates:
    # Its spool, in which finished work waits out a restart.
    - metadata: { name: home }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 50Gi } }
    - metadata: { name: cache }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 250Gi } }

---
# Source: trialfarm/templates/stores.yaml
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: trialfarm-minio
  labels:
    app.kubernetes.io/name: trialfarm
    app.kubernetes.io/instance: "trialfarm"
    app.kubernetes.io/component: minio
spec:
  serviceName: trialfarm-minio
  selector:
    matchLabels:
      app.kubernetes.io/name: trialfarm
      app.kubernetes.io/instance: "trialfarm"
      app.kubernetes.io/component: minio
  template:
    metadata:
      labels:
        app.kubernetes.io/name: trialfarm
        app.kubernetes.io/instance: "trialfarm"
        app.kubernetes.io/component: minio
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: minio
          image: "trialfarm:0.2.0"
          imagePullPolicy: IfNotPresent
          command: [tini, --, trialfarm]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          args: [serve, minio]
          env:
            - name: TRIALFARM_S3_URL
              value: http://trialfarm-minio:9000
            - name: TRIALFARM_S3_ACCESS_KEY
              valueFrom: { secretKeyRef: { name: trialfarm, key: s3AccessKey } }
            - name: TRIALFARM_S3_SECRET_KEY
              valueFrom: { secretKeyRef: { name: trialfarm, key: s3SecretKey } }
            - { name: TRIALFARM_S3_BUCKET, value: "trialfarm" }
            - { name: TRIALFARM_S3_REGION, value: "" }
            - { name: TRIALFARM_LISTEN, value: 0.0.0.0 }
            - { name: TRIALFARM_HOME, value: /var/lib/trialfarm }
            - { name: HOME, value: /tmp }
          ports:
            - { name: main, containerPort: 9000 }
          startupProbe: { tcpSocket: { port: main }, periodSeconds: 2, failureThreshold: 450 }
          readinessProbe: { httpGet: { path: /minio/health/cluster, port: main }, periodSeconds: 5, timeoutSeconds: 10, failureThreshold: 12 }
          livenessProbe: { tcpSocket: { port: main }, periodSeconds: 20, failureThreshold: 6 }
          resources: {"requests":{"cpu":"100m","memory":"256Mi"}}
          volumeMounts:
            - { name: home, mountPath: /var/lib/trialfarm }
            - { name: tmp, mountPath: /tmp }
      volumes: [{ name: tmp, emptyDir: {} }]
  volumeClaimTemplates:
    - metadata: { name: home }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 200Gi } }
---
# Source: trialfarm/templates/stores.yaml
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: trialfarm-postgres
  labels:
    app.kubernetes.io/name: trialfarm
    app.kubernetes.io/instance: "trialfarm"
    app.kubernetes.io/component: postgres
spec:
  serviceName: trialfarm-postgres
  selector:
    matchLabels:
      app.kubernetes.io/name: trialfarm
      app.kubernetes.io/instance: "trialfarm"
      app.kubernetes.io/component: postgres
  template:
    metadata:
      labels:
        app.kubernetes.io/name: trialfarm
        app.kubernetes.io/instance: "trialfarm"
        app.kubernetes.io/component: postgres
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: postgres
          image: "trialfarm:0.2.0"
          imagePullPolicy: IfNotPresent
          command: [tini, --, trialfarm]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          args: [serve, postgres]
          env:
            - name: POSTGRES_PASSWORD
              valueFrom: { secretKeyRef: { name: trialfarm, key: postgresPassword } }
            - name: TRIALFARM_DATABASE_URL
              value: postgresql://trialfarm:$(POSTGRES_PASSWORD)@trialfarm-postgres:5432/postgres
            - { name: TRIALFARM_LISTEN, value: 0.0.0.0 }
            - { name: TRIALFARM_HOME, value: /var/lib/trialfarm }
            - { name: HOME, value: /tmp }
          ports:
            - { name: main, containerPort: 5432 }
          startupProbe: { tcpSocket: { port: main }, periodSeconds: 2, failureThreshold: 450 }
          readinessProbe: { tcpSocket: { port: main }, periodSeconds: 5, timeoutSeconds: 10, failureThreshold: 12 }
          livenessProbe: { tcpSocket: { port: main }, periodSeconds: 20, failureThreshold: 6 }
          resources: {"requests":{"cpu":"100m","memory":"256Mi"}}
          volumeMounts:
            - { name: home, mountPath: /var/lib/trialfarm }
            - { name: tmp, mountPath: /tmp }
      volumes: [{ name: tmp, emptyDir: {} }]
  volumeClaimTemplates:
    - metadata: { name: home }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 20Gi } }
---
# Source: trialfarm/templates/stores.yaml
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: trialfarm-temporal
  labels:
    app.kubernetes.io/name: trialfarm
    app.kubernetes.io/instance: "trialfarm"
    app.kubernetes.io/component: temporal
spec:
  serviceName: trialfarm-temporal
  selector:
    matchLabels:
      app.kubernetes.io/name: trialfarm
      app.kubernetes.io/instance: "trialfarm"
      app.kubernetes.io/component: temporal
  template:
    metadata:
      labels:
        app.kubernetes.io/name: trialfarm
        app.kubernetes.io/instance: "trialfarm"
        app.kubernetes.io/component: temporal
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: temporal
          image: "trialfarm:0.2.0"
          imagePullPolicy: IfNotPresent
          command: [tini, --, trialfarm]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          args: [serve, temporal]
          env:
            - { name: TRIALFARM_TEMPORAL_ADDRESS, value: 'trialfarm-temporal:7233' }
            - { name: TRIALFARM_TEMPORAL_UI_URL, value: 'http://trialfarm-temporal:8234' }
            - { name: TRIALFARM_TEMPORAL_METRICS_URL, value: 'http://trialfarm-temporal:9090/metrics' }
            - { name: TRIALFARM_LISTEN, value: 0.0.0.0 }
            - { name: TRIALFARM_HOME, value: /var/lib/trialfarm }
            - { name: HOME, value: /tmp }
          ports:
            - { name: main, containerPort: 7233 }
            - { name: metrics, containerPort: 9090 }
            - { name: ui, containerPort: 8234 }
          startupProbe: { tcpSocket: { port: main }, periodSeconds: 2, failureThreshold: 450 }
          readinessProbe: { httpGet: { path: /api/v1/namespaces, port: ui }, periodSeconds: 5, timeoutSeconds: 10, failureThreshold: 12 }
          livenessProbe: { tcpSocket: { port: main }, periodSeconds: 20, failureThreshold: 6 }
          resources: {"requests":{"cpu":"250m","memory":"256Mi"}}
          volumeMounts:
            - { name: home, mountPath: /var/lib/trialfarm }
            - { name: tmp, mountPath: /tmp }
      volumes: [{ name: tmp, emptyDir: {} }]
  volumeClaimTemplates:
    - metadata: { name: home }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 10Gi } }
---
# Source: trialfarm/templates/migrate.yaml
# No hook: one would wait for a Postgres that the same release has yet to start. The services migrate too, under a lock.
apiVersion: batch/v1
kind: Job
metadata:
  name: trialfarm-migrate-1
  labels:
    app.kubernetes.io/name: trialfarm
    app.kubernetes.io/instance: "trialfarm"
    app.kubernetes.io/component: migrate
spec:
  backoffLimit: 2
  ttlSecondsAfterFinished: 3600
  template:
    metadata:
      labels:
        app.kubernetes.io/name: trialfarm
        app.kubernetes.io/instance: "trialfarm"
        app.kubernetes.io/component: migrate
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: migrate
          image: "trialfarm:0.2.0"
          imagePullPolicy: IfNotPresent
          command: [tini, --, trialfarm]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          args: [migrate]
          env:
            - name: POSTGRES_PASSWORD
              valueFrom: { secretKeyRef: { name: trialfarm, key: postgresPassword } }
            - name: TRIALFARM_DATABASE_URL
              value: postgresql://trialfarm:$(POSTGRES_PASSWORD)@trialfarm-postgres:5432/postgres
