groups:
  - name: service
    rules:
      # A stopped replica leaves DNS, and its `up` series goes with it.
      - alert: PaceptronDown
        expr: absent(up{job="paceptron"} == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No replica answers Prometheus.

      - alert: PaceptronReplicaSilent
        expr: up{job="paceptron"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is running, but its metrics cannot be read."

      - alert: PaceptronServerErrors
        expr: sum(rate(paceptron_requests_total{status=~"5.."}[5m])) / sum(rate(paceptron_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 1% of requests get a 5xx.

      - alert: PaceptronSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(paceptron_request_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of requests take more than a second.

  - name: models
    rules:
      - alert: PaceptronVersionRefused
        expr: sum by (model) (increase(paceptron_refused_versions_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A version of {{ $labels.model }} was refused, and the one before it goes on serving.

  # Every replica reports the same verdicts, though a worker that has only just started reports none.
  - name: guarantees
    rules:
      # This has no threshold to tune: it is a test whose false alarms are bounded by the model's delta.
      - alert: PaceptronGuaranteeBroken
        expr: max by (model, version) (last_over_time(paceptron_guarantee_broken[2m])) > 0
        labels: {severity: critical}
        annotations:
          summary: Labels have refuted a promise of {{ $labels.model }}. See /monitor/{{ $labels.model }}.

      # Real traffic always drifts, and real labels are seldom random. So these two are to read, and page no one.
      - alert: PaceptronTrafficDrifted
        expr: max by (model, version) (last_over_time(paceptron_drifted_groups[2m])) > 0
        labels: {severity: info}
        annotations:
          summary: The traffic of {{ $labels.model }} is unlike its held-out rows. See /monitor/{{ $labels.model }}.

      - alert: PaceptronFeedbackNotRandom
        expr: max by (model, version) (last_over_time(paceptron_feedback_not_random[2m])) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: The labelled cases of {{ $labels.model }} are not a random sample of its traffic.

      - alert: PaceptronFeedbackNearlyFull
        expr: max by (model) (last_over_time(paceptron_stored_cases[2m]) / last_over_time(paceptron_max_cases[2m])) > 0.9
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }} has over 90% of the cases that it may store."

      - alert: PaceptronRecordDroppingRows
        expr: sum(increase(paceptron_record_dropped_rows_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Some answered rows did not reach the record of predictions.

      - alert: PaceptronMonitoringDatabaseDown
        expr: min(min_over_time(paceptron_monitoring_up[2m])) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The monitoring database is failing, so a broken promise would go unseen. Predictions go on.
