groups:
  - name: earmark
    rules:
      - alert: EarmarkDown
        expr: absent(earmark_leader)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No replica of Earmark can be scraped.
          description: Writes go through without labels. With enforce=deny, unlabelled workloads are refused.
      - alert: EarmarkNoLeader
        expr: max(earmark_leader) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No replica of Earmark holds the Lease.
          description: Admission works, but nothing is repaired and no cloud tag is written. The log says why.
      - alert: EarmarkViewStale
        expr: max(earmark_stale_watches) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Earmark cannot follow changes in the cluster.
          description: New objects may get an outdated team, and nothing is removed meanwhile. The log names the watch that fails.
      - alert: EarmarkConfigurationInvalid
        expr: min(earmark_config_last_reload_successful) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Earmark refused its new configuration.
          description: It runs on the last good one, but a restarted Pod will not start. The log names the key.
      - alert: EarmarkCertificateExpiring
        expr: min(earmark_certificate_expiry_timestamp_seconds > 0) - time() < 7 * 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The certificate of Earmark's webhooks expires within a week.
          description: After that the API server skips the webhooks.
      - alert: EarmarkAdmissionsUnanswered
        expr: |
          sum by (webhook) (rate(earmark_admissions_total{outcome=~"timed_out|overloaded"}[10m]))
            / sum by (webhook) (rate(earmark_admissions_total[10m])) > 0.05
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Earmark's {{ $labels.webhook }} webhook lets over 5% of writes pass undecided.
          description: These writes are slowed, and get their labels only from the reconciler.
      - alert: EarmarkWritesFailing
        expr: sum by (component) (rate(earmark_writes_total{outcome="failed"}[10m])) > 0.1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The API server keeps refusing Earmark's patches for {{ $labels.component }}.
          description: The log and the Warning Events name the objects and the reasons.
      - alert: EarmarkQueueStuck
        expr: |
          max by (component) (min_over_time(earmark_queue_depth[30m]) > 100 and delta(earmark_queue_depth[30m]) >= 0)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Earmark's queue for {{ $labels.component }} is long and does not shrink.
          description: Objects change faster than writesPerSecond allows, or the API server or the cloud is slow.
      - alert: EarmarkCloudCallsFailing
        expr: |
          sum by (operation) (rate(earmark_cloud_calls_total{outcome!="ok"}[30m]))
            / sum by (operation) (rate(earmark_cloud_calls_total[30m])) > 0.5
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Most of Earmark's {{ $labels.operation }} calls to the cloud fail.
          description: The Warning Events on the claims give the cloud's reason, and any missing permission.
