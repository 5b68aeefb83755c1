rule_files: [../../helm/files/alerts.yaml]
tests:
  - name: a farm that gives no metrics
    interval: 1m
    input_series: [{ series: trialfarm_info, values: 1x5 }]
    alert_rule_test:
      - { alertname: TrialfarmDown, eval_time: 8m }
      - alertname: TrialfarmDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: 'The API gives no metrics, so no other alert can fire.' }

  - name: a node is gone, unless it is drained or only rebooted
    interval: 1m
    input_series:
      - { series: 'trialfarm_node_online{node="gone"}', values: 1 0x30 }
      - { series: 'trialfarm_node_drained{node="gone"}', values: 0x30 }
      - { series: 'trialfarm_node_online{node="drained"}', values: 1 0x30 }
      - { series: 'trialfarm_node_drained{node="drained"}', values: 1x30 }
      - { series: 'trialfarm_node_online{node="rebooted"}', values: 1 0x5 1x24 }
    alert_rule_test:
      - { alertname: TrialfarmNodeGone, eval_time: 9m }
      - alertname: TrialfarmNodeGone
        eval_time: 12m
        exp_alerts:
          - exp_labels: { node: gone, severity: warning }
            exp_annotations: { summary: Node gone is offline. Drain it if that is meant. }

  - name: a slot is idle while work waits, unless by choice or between short trials
    interval: 1m
    input_series:
      - { series: 'trialfarm_queue_trials{stage="waiting"}', values: 5x20 0x20 }
      - { series: 'trialfarm_node_slots{node="stuck",state="unclaimed"}', values: 1x40 }
      - { series: 'trialfarm_attempts_total{node="stuck",ending="EXITED"}', values: 7x40 }
      - { series: 'trialfarm_node_slots{node="slow",state="left_to_others"}', values: 1x40 }
      - { series: 'trialfarm_node_slots{node="quick",state="starting"}', values: 1x40 }
      - { series: 'trialfarm_attempts_total{node="quick",ending="EXITED"}', values: 0+9x40 }
    alert_rule_test:
      - { alertname: TrialfarmSlotIdle, eval_time: 9m }
      - alertname: TrialfarmSlotIdle
        eval_time: 15m
        exp_alerts:
          - exp_labels: { node: stuck, severity: warning }
            exp_annotations: { summary: Node stuck has an idle slot while work waits for it. }
      - { alertname: TrialfarmSlotIdle, eval_time: 30m }

  - name: a run of invalid trials
    interval: 1m
    input_series: [{ series: 'trialfarm_node_invalid_in_a_row{node="a"}', values: 0 1 2 3 0 }]
    alert_rule_test:
      - { alertname: TrialfarmInvalidTrials, eval_time: 2m }
      - alertname: TrialfarmInvalidTrials
        eval_time: 3m
        exp_alerts:
          - exp_labels: { node: a, severity: critical }
            exp_annotations: { summary: The last 3 trials on node a were invalid. }
      - { alertname: TrialfarmInvalidTrials, eval_time: 4m }

  - name: a disk that is nearly full, or soon will be
    interval: 1m
    input_series:
      - { series: trialfarm_disk_free_bytes, values: 1000000000x120 }
      - { series: 'trialfarm_node_disk_free_bytes{node="filling"}', values: 200000000000-1000000000x120 }
      - { series: 'trialfarm_node_disk_free_bytes{node="roomy"}', values: 200000000000-10000000x120 }
    alert_rule_test:
      - { alertname: TrialfarmDiskFilling, eval_time: 20m }
      - alertname: TrialfarmDiskFilling
        eval_time: 60m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: The disk of the farm is filling. }
          - exp_labels: { node: filling, severity: warning }
            exp_annotations: { summary: The disk of node filling is filling. }

  - name: a volume of the chart that is nearly full
    interval: 1m
    input_series:
      - {
          series: 'kubelet_volume_stats_available_bytes{persistentvolumeclaim="home-trialfarm-minio-0"}',
          values: 5x40,
        }
      - {
          series: 'kubelet_volume_stats_capacity_bytes{persistentvolumeclaim="home-trialfarm-minio-0"}',
          values: 100x40,
        }
      - { series: 'kubelet_volume_stats_available_bytes{persistentvolumeclaim="other"}', values: 5x40 }
      - { series: 'kubelet_volume_stats_capacity_bytes{persistentvolumeclaim="other"}', values: 100x40 }
    alert_rule_test:
      - alertname: TrialfarmVolumeFilling
        eval_time: 35m
        exp_alerts:
          - exp_labels: { persistentvolumeclaim: home-trialfarm-minio-0, severity: warning }
            exp_annotations: { summary: The volume home-trialfarm-minio-0 is over 90% full. }
