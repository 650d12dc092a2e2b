# Alerts for pam-service. List this file under `rule_files`, and scrape each API process directly.
groups:
  - name: pam-service
    rules:
      - alert: PamApiMissing
        expr: absent(pam_redis_up)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No API process of pam-service is being scraped.

      - alert: PamRedisUnreachable
        expr: pam_redis_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot use Redis. Its /readyz says why."

      - alert: PamQueueHasNoWorker
        expr: max by (queue) (pam_workers) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The {{ $labels.queue }} queue has no worker. The workers' log says why.

      - alert: PamJobsWaitTooLong
        expr: max by (queue) (pam_queue_oldest_age_seconds) > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A job has waited over ten minutes in the {{ $labels.queue }} queue. Add workers.

      # These outcomes are the service's fault, and never the caller's. A series begins with its
      # first failure, which `increase` would miss, so the earlier count defaults to zero.
      - alert: PamJobsFail
        expr: |
          sum(max by (kind, outcome) (pam_jobs_total{outcome=~"internal-error|worker-lost|stor.*"}))
          - (
            sum(max by (kind, outcome) (
              max_over_time(pam_jobs_total{outcome=~"internal-error|worker-lost|stor.*"}[1d] offset 15m)
            ))
            or vector(0)
          ) > 0
        labels: {severity: warning}
        annotations:
          summary: Jobs have failed through a fault of the service in the last 15 minutes.

      - alert: PamRequestsFail
        expr: |
          sum(rate(pam_http_requests_total{route=~"/v1/.*", status=~"5.."}[5m]))
          / sum(rate(pam_http_requests_total{route=~"/v1/.*"}[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of the requests end with a server error.

      # Set this to about four fifths of your disk or your budget.
      - alert: PamStorageFillsUp
        expr: max(pam_stored_bytes) > 400e9
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The storage is filling up. Make room, or lower PAM_RETENTION_SECONDS.
