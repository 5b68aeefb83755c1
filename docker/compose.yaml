# Prometheus and Grafana beside an embedded farm. `trialfarm monitoring` writes their settings, and prints the command.
# They share the host's network, because the farm listens on loopback.
name: trialfarm-monitoring
services:
  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    network_mode: host
    user: ${TRIALFARM_OWNER}
    command:
      - --config.file=${TRIALFARM_MONITORING}/prometheus/prometheus.yaml
      - --storage.tsdb.path=${TRIALFARM_MONITORING}/prometheus/data
      - --web.listen-address=127.0.0.1:${TRIALFARM_PROMETHEUS_PORT}
      - --web.cors.origin=none
    volumes:
      - type: bind
        source: ${TRIALFARM_MONITORING:?run trialfarm monitoring}/prometheus
        target: ${TRIALFARM_MONITORING}/prometheus
  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    network_mode: host
    user: ${TRIALFARM_OWNER}
    env_file: ${TRIALFARM_MONITORING}/grafana.env
    volumes:
      - type: bind
        source: ${TRIALFARM_MONITORING}/grafana
        target: ${TRIALFARM_MONITORING}/grafana
