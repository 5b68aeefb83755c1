image:
  # Build it from docker/Dockerfile, and push it where the cluster can pull it.
  repository: trialfarm
  # Default: the chart's appVersion.
  tag: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

# A Secret with the keys token, readOnlyToken and sealKey; postgresPassword, or databaseUrl for an external Postgres;
# and s3AccessKey and s3SecretKey. Without it, the chart makes one, and keeps it through upgrades and an uninstall.
existingSecret: ''

api:
  port: 8080
  # The Temporal UI, behind a token.
  temporalUiPort: 8233
  serviceType: ClusterIP
  # A Secret with the keys tls.crt, tls.key and ca.crt, for those two ports. The certificate must name the API's service,
  # such as trialfarm-api, at which the nodes' pods call it. Without it, the chart makes one that lasts ten years.
  tlsSecret: ''
  # No TLS on those two ports, as within a service mesh.
  plainHttp: false
  # Names by which they are reached, besides the service's and those of the two addresses below.
  allowedHosts: []
  # How a browser reaches them. The board's links and login files use these addresses.
  publicUrl: http://127.0.0.1:8080
  publicTemporalUiUrl: http://127.0.0.1:8233
  resources: { requests: { cpu: 250m, memory: 512Mi } }

# For `model pull` and `hf:` ids. Only the API's pod calls the hub, and only it gets the token.
huggingFace:
  # A mirror. Default: https://huggingface.co.
  endpoint: ''
  # A Secret with the key HF_TOKEN, for gated and private models.
  tokenSecret: ''

# Where nodes join, with mutual TLS. NodePort or LoadBalancer lets in machines outside the cluster.
join:
  port: 30443
  serviceType: ClusterIP

controller:
  resources: { requests: { cpu: 250m, memory: 512Mi } }

# The port of the controller's and the nodes' probes.
healthPort: 8081

# With `enabled`, the chart starts a small one, with one replica on one volume.
postgres:
  enabled: true
  # For an external one. It may also be the key databaseUrl of existingSecret.
  url: ''
  port: 5432
  storage: { size: 20Gi }
  resources: { requests: { cpu: 100m, memory: 256Mi } }

s3:
  enabled: true
  # For an external one. The keys may also be in existingSecret.
  url: ''
  accessKey: ''
  secretKey: ''
  region: ''
  bucket: trialfarm
  port: 9000
  storage: { size: 200Gi }
  resources: { requests: { cpu: 100m, memory: 256Mi } }

temporal:
  enabled: true
  # For an external one: its frontend, a namespace that exists, and optionally its UI and metrics.
  address: ''
  namespace: default
  uiUrl: ''
  metricsUrl: ''
  # Only the API and the controller get these Secrets. Nodes reach Temporal through the API.
  tls:
    # Default: true with any other key here, or with apiKeySecret.
    enabled: null
    # A Secret with the key ca.crt. Default: the public authorities.
    caSecret: ''
    # A Secret with the keys tls.crt and tls.key, for a client certificate.
    clientSecret: ''
    # The name in the frontend's certificate. Default: the host of its address.
    serverName: ''
  # A Secret with the key apiKey.
  apiKeySecret: ''
  port: 7233
  uiPort: 8234
  metricsPort: 9090
  storage: { size: 10Gi }
  resources: { requests: { cpu: 250m, memory: 256Mi } }

# Each pod of a pool is a node, named after the pod. `node` is its node file, without the name.
nodePools:
  - name: scripted
    node:
      engines:
        scripted: { kind: scripted }
  # - name: rtx4090
  #   replicas: 2
  #   gpus: 1
  #   nodeSelector: { nvidia.com/gpu.product: NVIDIA-GeForce-RTX-4090 }
  #   tolerations: [{ key: nvidia.com/gpu, operator: Exists }]
  #   cache: { size: 300Gi }
  #   node:
  #     engines:
  #       llama: { kind: llama.cpp }

# Where a `kubernetes` engine puts its pods. Whoever may create pods in a namespace can read its secrets, so this is
# not the release's own. Default: RELEASE-NAMESPACE-models.
models:
  namespace: ''
  createNamespace: true

networkPolicy:
  enabled: true
  # Peers that may reach the API and the Temporal UI, besides the nodes. Empty means all; both ask for a token.
  apiFrom: []

monitoring:
  # These two need the Prometheus operator.
  serviceMonitor: false
  alertRules: false
  # A ConfigMap that Grafana's sidecar picks up.
  dashboard: true
  labels: {}
