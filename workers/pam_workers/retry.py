"""Waits out an outage, for steps that must not be lost."""

import time
from collections.abc import Callable
from typing import TypeVar

import structlog

from pam_service.jobs.errors import QueueUnavailable
from pam_service.jobs.readiness import storage_fault
from pam_service.jobs.redis_check import redis_fault
from pam_service.jobs.store import JobStore

T = TypeVar("T")
_PAUSE_SECONDS = 0.25
log = structlog.get_logger()


def wait_until_ready(store: JobStore) -> None:
    """A worker that could not end a job must neither take one nor count as live."""
    logged = None
    while fault := redis_fault(store.records.redis) or storage_fault(store):
        if fault != logged:
            log.warning("not ready", cause=fault)
            logged = fault
        time.sleep(_PAUSE_SECONDS)


def retry_while_redis_is_down(step: Callable[[], T]) -> T:
    warned = False
    while True:
        try:
            return step()
        except QueueUnavailable as error:
            if not warned:
                log.warning("waiting for Redis", cause=type(error.__cause__).__name__)
                warned = True
            time.sleep(_PAUSE_SECONDS)
