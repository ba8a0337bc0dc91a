# For `promtool test rules`: each alert stays quiet on good figures and fires on bad ones.
rule_files: [/etc/monitoring/alerts.yml]

tests:
  - name: a healthy service, whose database failed for a moment
    interval: 1m
    input_series:
      - {series: 'up{job="paceptron",instance="a"}', values: 1x60}
      - {series: 'paceptron_requests_total{status="200"}', values: 0+1000x60}
      - {series: 'paceptron_requests_total{status="422"}', values: 0+500x60}
      - {series: 'paceptron_requests_total{status="500"}', values: 0+1x60}
      - {series: 'paceptron_request_seconds_bucket{le="1.0"}', values: 0+999x60}
      - {series: 'paceptron_request_seconds_bucket{le="10.0"}', values: 0+1000x60}
      - {series: 'paceptron_request_seconds_bucket{le="+Inf"}', values: 0+1000x60}
      - {series: 'paceptron_refused_versions_total{model="tumor"}', values: 1x60}
      - {series: 'paceptron_guarantee_broken{model="tumor",version="a"}', values: 0x60}
      - {series: 'paceptron_drifted_groups{model="tumor",version="a"}', values: 0x60}
      - {series: 'paceptron_feedback_not_random{model="tumor",version="a"}', values: 1x30 0x29}
      - {series: 'paceptron_stored_cases{model="tumor",version="a"}', values: 900x60}
      - {series: 'paceptron_max_cases{model="tumor",version="a"}', values: 1000x60}
      - {series: paceptron_monitoring_up, values: 1x50 0 1x9}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 1h, exp_samples: []}

  - name: everything wrong
    interval: 1m
    input_series:
      - {series: 'up{job="paceptron",instance="a"}', values: 0x60}
      - {series: 'paceptron_requests_total{status="200"}', values: 0+1000x60}
      - {series: 'paceptron_requests_total{status="500"}', values: 0+20x60}
      - {series: 'paceptron_request_seconds_bucket{le="1.0"}', values: 0+950x60}
      - {series: 'paceptron_request_seconds_bucket{le="10.0"}', values: 0+1000x60}
      - {series: 'paceptron_request_seconds_bucket{le="+Inf"}', values: 0+1000x60}
      - {series: 'paceptron_refused_versions_total{model="tumor"}', values: 0x55 1x5}
      - {series: 'paceptron_guarantee_broken{model="tumor",version="a"}', values: 0x58 1 stale}
      - {series: 'paceptron_drifted_groups{model="tumor",version="a"}', values: 2x60}
      - {series: 'paceptron_feedback_not_random{model="tumor",version="a"}', values: 1x60}
      - {series: 'paceptron_stored_cases{model="tumor",version="a"}', values: 901x60}
      - {series: 'paceptron_max_cases{model="tumor",version="a"}', values: 1000x60}
      - {series: paceptron_monitoring_up, values: 0x60}
      - {series: paceptron_record_dropped_rows_total, values: 0x55 9x5}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="PaceptronDown"}', value: 1}
          - {labels: '{alertname="PaceptronReplicaSilent"}', value: 1}
          - {labels: '{alertname="PaceptronServerErrors"}', value: 1}
          - {labels: '{alertname="PaceptronSlow"}', value: 1}
          - {labels: '{alertname="PaceptronVersionRefused"}', value: 1}
          - {labels: '{alertname="PaceptronGuaranteeBroken"}', value: 1}
          - {labels: '{alertname="PaceptronTrafficDrifted"}', value: 1}
          - {labels: '{alertname="PaceptronFeedbackNotRandom"}', value: 1}
          - {labels: '{alertname="PaceptronFeedbackNearlyFull"}', value: 1}
          - {labels: '{alertname="PaceptronMonitoringDatabaseDown"}', value: 1}
          - {labels: '{alertname="PaceptronRecordDroppingRows"}', value: 1}
      - expr: count(ALERTS{alertname="PaceptronTrafficDrifted", severity="info"})
        eval_time: 1h
        exp_samples:
          - {labels: '{}', value: 1}

  - name: every replica gone from DNS
    interval: 1m
    input_series:
      - {series: 'up{job="paceptron",instance="a"}', values: 1 1 stale}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 4m
        exp_samples:
          - {labels: '{alertname="PaceptronDown"}', value: 1}
