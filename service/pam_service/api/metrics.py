"""Prometheus figures for this process's requests. Every label has a small, fixed set of values."""

from prometheus_client import Counter, Histogram, ProcessCollector, generate_latest
from prometheus_client.registry import CollectorRegistry

_METHODS = ("GET", "HEAD", "POST", "PATCH", "DELETE", "OPTIONS")
_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)


class RequestMetrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        self._requests = Counter(
            "pam_http_requests",
            "Requests answered. Status 499 is a client that hung up.",
            ("method", "route", "status"),
            registry=self._registry,
        )
        self._durations = Histogram(
            "pam_http_request_duration_seconds",
            "Time from a request's headers to the end of its answer, uploads and waits included.",
            ("method", "route"),
            buckets=_BUCKETS,
            registry=self._registry,
        )

    def observe(self, method: str, route: str, status: int, seconds: float) -> None:
        method = method if method in _METHODS else "other"
        self._requests.labels(method, route, status).inc()
        self._durations.labels(method, route).observe(seconds)

    def exposition(self) -> bytes:
        return generate_latest(self._registry)
