# promtool test rules tests/outside/alerts.yml
rule_files: [../../deploy/prometheus-alerts.yml]
tests:
  - name: a healthy service with callers' mistakes and an old failure raises nothing
    interval: 1m
    input_series:
      - {series: 'pam_redis_up{instance="a"}', values: 1+0x60}
      - {series: 'pam_workers{instance="a", queue="conversions"}', values: 2+0x60}
      - {series: 'pam_queue_oldest_age_seconds{queue="conversions"}', values: 30+0x60}
      - {series: 'pam_jobs_total{kind="convert", outcome="export-empty"}', values: 0+5x60}
      - {series: 'pam_jobs_total{kind="convert", outcome="worker-lost"}', values: 1+0x60}
      - {series: 'pam_http_requests_total{route="/v1/convert", status="202"}', values: 0+10x60}
      - {series: 'pam_http_requests_total{route="/readyz", status="503"}', values: 0+10x60}
      - {series: pam_stored_bytes, values: 1000000+0x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 60m, exp_samples: []}

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'pam_redis_up{instance="a"}', values: 0+0x30}
      - {series: 'pam_workers{instance="b", queue="conversions"}', values: 0+0x30}
      - {series: 'pam_queue_oldest_age_seconds{queue="conversions"}', values: 0+60x30}
      - {series: 'pam_jobs_total{kind="convert", outcome="storage-full"}', values: _x25 1+0x5}
      - {series: 'pam_http_requests_total{route="/v1/convert", status="503"}', values: 0+10x30}
      - {series: pam_stored_bytes, values: 500000000000+0x30}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="PamRedisUnreachable"}', value: 1}
          - {labels: '{alertname="PamQueueHasNoWorker"}', value: 1}
          - {labels: '{alertname="PamJobsWaitTooLong"}', value: 1}
          - {labels: '{alertname="PamJobsFail"}', value: 1}
          - {labels: '{alertname="PamRequestsFail"}', value: 1}
          - {labels: '{alertname="PamStorageFillsUp"}', value: 1}

  - name: a service that is gone raises one alert
    interval: 1m
    input_series:
      - {series: 'pam_redis_up{instance="a"}', values: 1+0x5}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="PamApiMissing"}', value: 1}
