"""Wakes requests that wait for a job. One subscription serves a whole API process."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from redis import RedisError
from redis.asyncio import Redis

from pam_service.jobs.connection import TIMEOUTS
from pam_service.jobs.record_store import ENDINGS_CHANNEL

_RECONNECT_SECONDS = 0.5
_QUIET_SECONDS = 30


class EndNotifications:
    def __init__(self) -> None:
        self._waiters: defaultdict[str, set[asyncio.Event]] = defaultdict(set)

    @contextmanager
    def watch(self, job_id: str) -> Iterator[asyncio.Event]:
        """The event is set when the job may have ended; the record says whether it has."""
        event = asyncio.Event()
        self._waiters[job_id].add(event)
        try:
            yield event
        finally:
            self._waiters[job_id].remove(event)
            if not self._waiters[job_id]:
                del self._waiters[job_id]

    def wake_all(self) -> None:
        for job_id in self._waiters:
            self._wake(job_id)

    async def listen(self, redis_url: str) -> None:
        """Runs until cancelled."""
        while True:
            with suppress(RedisError, OSError):  # `/readyz` tells the cause
                await self._listen_until_quiet(redis_url)
                continue
            await asyncio.sleep(_RECONNECT_SECONDS)

    async def _listen_until_quiet(self, redis_url: str) -> None:
        """Silence may mean a dead connection, or one to a former primary that hears no more."""
        async with Redis.from_url(redis_url, **TIMEOUTS) as redis, redis.pubsub() as news:
            await news.subscribe(ENDINGS_CHANNEL)
            while message := await news.get_message(timeout=_QUIET_SECONDS):
                if message["type"] == "message":
                    self._wake(message["data"].decode())
                elif message["type"] == "subscribe":
                    self.wake_all()  # endings may have been missed until now

    def _wake(self, job_id: str) -> None:
        for event in self._waiters.get(job_id, ()):
            event.set()
