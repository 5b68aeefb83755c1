# Prometheus and Grafana beside an embedded farm. `trialfarm monitoring` writes their settings, and prints the command.
# They share the host's network, because the farm listens on loopback.
name: trialfarm-monitoring
services:
  prometheus:
    image: docker.io/prom/prometheus:v3.5.0
    restart: unless-stopped
    network_mode: host
    user: ${TRIALFARM_OWNER}
    command:
      - --config.file=${TRIALFARM_MONITORING}/prometheus/prometheus.yaml
      - --storage.tsdb.path=${TRIALFARM_MONITORING}/prometheus/data
      - --web.listen-address=127.0.0.1:${TRIALFARM_PROMETHEUS_PORT}
      - --web.config.file=${TRIALFARM_MONITORING}/prometheus/web.yaml
      - --web.cors.origin=none
    volumes:
      - type: bind
        source: ${TRIALFARM_MONITORING:?run trialfarm monitoring}/prometheus
        target: ${TRIALFARM_MONITORING}/prometheus
  grafana:
    image: docker.io/grafana/grafana:12.1.0
    restart: unless-stopped
    network_mode: host
    user: ${TRIALFARM_OWNER}
    # A Grafana that was killed leaves its socket behind, and the next would not start.
    entrypoint: [sh, -c, 'rm -f "$$GF_SERVER_SOCKET" && exec /run.sh']
    env_file: ${TRIALFARM_MONITORING}/grafana.env
    volumes:
      - type: bind
        source: ${TRIALFARM_MONITORING}/grafana
        target: ${TRIALFARM_MONITORING}/grafana
