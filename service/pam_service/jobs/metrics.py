"""Prometheus metrics of the queues. They come from Redis, so every API process gives the same."""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.utils import floatToGoString

from pam_core.dispatch.table import SERVED
from pam_service.jobs.errors import QueueUnavailable
from pam_service.jobs.queue import QUEUE_NAMES
from pam_service.jobs.quota import stored_by_everyone
from pam_service.jobs.record_store import JobRecords
from pam_service.jobs.records import now
from pam_service.jobs.tallies import DURATION_BUCKETS, ending_counts, live_workers


class JobMetrics(NamedTuple):
    records: JobRecords

    def collect(self) -> list[Metric]:
        try:
            families = [*_queue_metrics(self.records), *_ending_metrics(self.records)]
        except QueueUnavailable:
            families = []
        up = GaugeMetricFamily("pam_redis_up", "1 if Redis answers.", value=int(bool(families)))
        return [up, *families]


def _queue_metrics(records: JobRecords) -> Iterator[Metric]:
    depth, age, running, workers = (
        GaugeMetricFamily(name, meaning, labels=["queue"])
        for name, meaning in (
            ("pam_queue_depth", "Jobs waiting for a worker."),
            ("pam_queue_oldest_age_seconds", "How long the oldest of them has waited."),
            ("pam_jobs_running", "Jobs that a worker has taken."),
            ("pam_workers", "Workers that were heard from lately."),
        )
    )
    # A job is listed under its first queue, also after it was handed over to another.
    queued = [job for queue in QUEUE_NAMES for job in records.in_stage(queue, "queued")]
    taken = [job.queue for queue in QUEUE_NAMES for job in records.in_stage(queue, "running")]
    for queue in QUEUE_NAMES:
        waits = [(now() - job.created_at).total_seconds() for job in queued if job.queue == queue]
        depth.add_metric([queue], len(waits))
        age.add_metric([queue], max(waits, default=0))
        running.add_metric([queue], taken.count(queue))
        workers.add_metric([queue], live_workers(records.redis, queue))
    yield from (depth, age, running, workers)
    meaning = "Uploads and results in the storage, counted as for the quota."
    yield GaugeMetricFamily("pam_stored_bytes", meaning, value=stored_by_everyone(records.redis))


def _ending_metrics(records: JobRecords) -> Iterator[Metric]:
    counts = ending_counts(records.redis)
    outcomes = CounterMetricFamily(
        "pam_jobs", "Ended jobs: `succeeded`, or the code of the error.", labels=["kind", "outcome"]
    )
    for (figure, *labels), count in sorted(counts.items()):
        if figure == "outcome":
            outcomes.add_metric(labels, count)
    yield outcomes

    durations = HistogramMetricFamily(
        "pam_job_duration_seconds", "From a job's first start to its end.", labels=["kind"]
    )
    for kind in SERVED:
        totals = accumulate(counts["bucket", kind, str(bound)] for bound in DURATION_BUCKETS)
        buckets = list(zip(map(floatToGoString, DURATION_BUCKETS), totals, strict=True))
        durations.add_metric([kind], buckets, counts["milliseconds", kind] / 1000)
    yield durations
