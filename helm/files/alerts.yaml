groups:
  - name: trialfarm
    rules:
      - alert: TrialfarmDown
        expr: absent(trialfarm_info)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The API gives no metrics, so no other alert can fire.

      - alert: TrialfarmNodeGone
        expr: max by (node) (trialfarm_node_online) == 0 unless max by (node) (trialfarm_node_drained) == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Node {{ $labels.node }} is offline. Drain it if that is meant.

      # Not a slot that placement leaves idle on purpose, or one that may take none of the waiting work.
      - alert: TrialfarmSlotIdle
        expr: |
          sum by (node) (trialfarm_node_slots{state=~"starting|unclaimed|problem"}) > 0
          unless on (node) sum by (node) (changes(trialfarm_attempts_total[10m])) > 0
          and on () sum(trialfarm_queue_trials{stage=~"waiting|released"}) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Node {{ $labels.node }} has an idle slot while work waits for it.

      - alert: TrialfarmInvalidTrials
        expr: max by (node) (trialfarm_node_invalid_in_a_row) >= 3
        labels: { severity: critical }
        annotations:
          summary: The last {{ $value }} trials on node {{ $labels.node }} were invalid.

      # Under 5 GiB, or empty in 6 hours at the rate of the last 6.
      - alert: TrialfarmDiskFilling
        expr: |
          min by (node) (trialfarm_node_disk_free_bytes or trialfarm_disk_free_bytes) < 5 * 2^30
          or min by (node) (
            predict_linear(trialfarm_node_disk_free_bytes[6h], 6 * 3600) or predict_linear(trialfarm_disk_free_bytes[6h], 6 * 3600)
          ) < 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: The disk of {{ if $labels.node }}node {{ $labels.node }}{{ else }}the farm{{ end }} is filling.

      # In Kubernetes, only the kubelet sees the volumes of the stores and the caches.
      - alert: TrialfarmVolumeFilling
        expr: |
          kubelet_volume_stats_available_bytes{persistentvolumeclaim=~"(home|cache)-.*trialfarm.*"}
          / kubelet_volume_stats_capacity_bytes < 0.1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: The volume {{ $labels.persistentvolumeclaim }} is over 90% full.
