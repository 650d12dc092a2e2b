"""Checks whether a job that was sent now could end, and gives each reason why not."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Generic, TypeVar

import structlog
from redis import Redis

from pam_service.jobs.errors import QueueUnavailable, StorageFull, StorageUnavailable, WrongKey
from pam_service.jobs.queue import QUEUE_NAMES
from pam_service.jobs.redis_check import NO_ANSWER, redis_fault
from pam_service.jobs.store import JobStore
from pam_service.jobs.tallies import live_workers

T = TypeVar("T")
_PATIENCE_SECONDS = 2.0
_NO_WORKER = "The {} queue has no worker; start pam-worker, or see its log."


class Probe:
    def __init__(self, store: JobStore) -> None:
        self._redis = _SharedCheck(partial(_count_workers, store.records.redis), NO_ANSWER)
        self._storage = _SharedCheck(partial(storage_fault, store), _unusable("it does not answer"))
        self._logged: str | None = None

    async def readiness(self) -> tuple[dict[str, int], list[str]]:
        """The live workers by queue, and each reason why a job could not end."""
        found, storage = await asyncio.gather(self._redis.result(), self._storage.result())
        if storage and storage != self._logged:
            structlog.get_logger().error("not ready", cause=storage)
        self._logged = storage
        if isinstance(found, str):
            return {}, list(filter(None, [storage, found]))
        idle = [_NO_WORKER.format(queue) for queue, count in found.items() if not count]
        return found, list(filter(None, [storage, *idle]))


def _count_workers(redis: Redis) -> dict[str, int] | str:
    """The live workers by queue, or what is wrong with Redis."""
    try:
        return redis_fault(redis) or {name: live_workers(redis, name) for name in QUEUE_NAMES}
    except QueueUnavailable:
        return NO_ANSWER


def storage_fault(store: JobStore) -> str | None:
    try:
        store.storage.check()
        with suppress(QueueUnavailable):  # that is a fault of Redis
            store.require_key()
    except StorageFull:
        return "The storage is full; make room, or lower PAM_RETENTION_SECONDS."
    except StorageUnavailable as error:
        return _unusable(error.cause)
    except WrongKey as error:
        return str(error)
    return None


def _unusable(cause: str) -> str:
    return f"The storage cannot be used ({cause}); check PAM_STORAGE_URL."


class _SharedCheck(Generic[T]):
    """Anyone may ask for a check, so all who ask while one runs share it and its one thread."""

    def __init__(self, check: Callable[[], T], when_slow: str) -> None:
        self._check = check
        self._when_slow = when_slow
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="readiness")
        self._running: asyncio.Future[T] | None = None

    async def result(self) -> T | str:
        if self._running is None or self._running.done():
            self._running = asyncio.wrap_future(self._thread.submit(self._check))
        running = self._running
        await asyncio.wait([running], timeout=_PATIENCE_SECONDS)
        return running.result() if running.done() else self._when_slow
