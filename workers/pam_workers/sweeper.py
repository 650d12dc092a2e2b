"""Makes up for killed processes and erases what has expired. Any number may run at once."""

import threading
import time
from collections.abc import Callable
from typing import NoReturn

import structlog

from pam_service.jobs.connection import reaching_redis
from pam_service.jobs.errors import ServiceError
from pam_service.jobs.queue import QUEUE_NAMES
from pam_service.jobs.records import JobRecord
from pam_service.jobs.store import HEARTBEAT_SECONDS, JobStore

_ROUND_SECONDS = 0.5
# When Redis comes back, leases have run out, and their living holders need time to renew them.
_GRACE_SECONDS = 3 * HEARTBEAT_SECONDS
_EXPIRED_PER_ROUND = 500
_STORAGE_TURN = "pam:storage-swept"
log = structlog.get_logger()


class Sweeper:
    def __init__(self, store: JobStore) -> None:
        self._store = store
        self._unattended_since: dict[tuple[str, str, int], float] = {}

    def recover(self) -> None:
        """Queue again each job that lost its worker or its ticket; drop abandoned uploads."""
        earlier, self._unattended_since = self._unattended_since, {}  # forgotten if Redis fails
        records = [job for queue in QUEUE_NAMES for job in self._store.records.unattended(queue)]
        clock = time.monotonic()
        for record in records:
            state = (record.id, record.stage, record.ticket)
            self._unattended_since[state] = earlier.get(state, clock)
            if clock - self._unattended_since[state] >= _GRACE_SECONDS:
                self._take_over(record)

    def erase(self) -> None:
        """Erase what has expired and, when it is this sweeper's turn, files that nothing needs."""
        records, storage = self._store.records, self._store.storage
        for id in records.expired(_EXPIRED_PER_ROUND):
            self._store.remove(id, "expired")
        self._store.require_key()  # in another's storage, every file would seem unneeded
        with reaching_redis():
            turn = records.redis.set(
                _STORAGE_TURN, "", ex=self._store.settings.sweep_seconds, nx=True
            )
        if turn:
            self._store.erase_unneeded(storage.listing())

    def _take_over(self, record: JobRecord) -> None:
        if record.stage != "uploading":
            self._store.retry(record)
            self._store.records.tickets.withdraw(record)
        elif self._store.records.remove(record.id, when=record.continues):
            self._store.tidy(record.id)


def run_sweeper(store: JobStore) -> None:
    sweeper = Sweeper(store)
    # Listing a large bucket is slow, and must not delay recovery.
    threading.Thread(target=_repeat, args=(sweeper.erase,), daemon=True).start()
    _repeat(sweeper.recover)


def _repeat(step: Callable[[], None]) -> NoReturn:
    """A failure is logged when it begins, and not again in every round."""
    failing: type[Exception] | None = None
    while True:
        try:
            step()
            failing = None
        except Exception as error:
            if type(error) is not failing and isinstance(error, ServiceError):
                log.warning("sweep put off", step=step.__name__, code=error.code)
            elif type(error) is not failing:
                log.exception("sweep failed", step=step.__name__)
            failing = type(error)
        time.sleep(_ROUND_SECONDS)
