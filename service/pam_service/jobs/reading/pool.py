"""Keeps reader processes within their number and their memory, and shares them among callers."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from operator import attrgetter
from typing import Literal, TypeVar
from weakref import WeakValueDictionary

from pam_schemas import problem_types
from pam_service.jobs.errors import QueueUnavailable, ServiceError, job_not_found
from pam_service.jobs.helpers.process import Assignment, ForkServer, Helper, HelperLost
from pam_service.jobs.notifications import EndNotifications
from pam_service.jobs.records import JobRecord
from pam_service.jobs.results import OpenResult
from pam_service.jobs.turns import Turns
from pam_service.settings import Settings

Purpose = Literal["reading", "searching", "reporting"]
# What reads every chat has a process of its own, so that pages do not wait for it.
_PURPOSE_OF: dict[str, Purpose] = {
    "search": "searching",
    "digest": "searching",
    "piece": "reporting",
}
_Key = tuple[str, Purpose]

_WATCH_SECONDS = 0.2
_IDLE_SECONDS = 600
_SINCE, _SIZE = attrgetter("since"), attrgetter("size")
T = TypeVar("T")


def _open(purpose: Purpose, settings: Settings, record: JobRecord) -> object:
    """Runs in the reader process, which alone needs the modules that search."""
    if purpose == "reporting":
        return OpenResult(settings, record)
    from pam_service.jobs.reading.open_bundle import OpenBundle

    return OpenBundle(settings, record)


class ReaderProcess(Helper):
    def __init__(self, fork_server: ForkServer, assignment: Assignment, account: str) -> None:
        super().__init__(fork_server, assignment)
        self.account = account
        self.size = 0  # its resident bytes at the last look
        self.free = asyncio.Event()
        # Set if it was stopped to leave its memory to another. Its request then starts again.
        self.gave_way_to: ReaderProcess | None = None


class ReaderPool:
    def __init__(
        self,
        settings: Settings,
        fork_server: ForkServer,
        notifications: EndNotifications,
        find_record: Callable[[str], JobRecord | None],
    ) -> None:
        self._settings = settings
        self._fork_server = fork_server
        self._notifications = notifications
        self._find_record = find_record
        self._readers: dict[_Key, ReaderProcess] = {}
        self._lines: WeakValueDictionary[_Key, asyncio.Lock] = WeakValueDictionary()
        self._turns = Turns(settings.reader_processes)
        self._tasks: set[asyncio.Task[object]] = set()

    async def ask(self, record: JobRecord, method: str, *arguments: object) -> bytes:
        """Calls a method of `OpenBundle` or `OpenResult` in the job's reader."""
        key = record.id, _PURPOSE_OF.get(method, "reading")
        # A request that is given up must not take the process, and its index, with it.
        return await asyncio.shield(self._keep(self._answer(key, record, method, *arguments)))

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        for reader in self._readers.values():
            reader.stop()

    async def _answer(self, key: _Key, record: JobRecord, *request: object) -> bytes:
        # Requests for one reader line up before they take a turn, so they need only one place.
        async with self._lines.setdefault(key, asyncio.Lock()):
            while True:
                async with self._turns.held(record.account):
                    reader = self._readers.get(key)
                    if reader is None or reader.is_gone:
                        reader = self._start(key, record)
                    reader.free.clear()
                    try:
                        return await reader.ask(*request)
                    except HelperLost:
                        if reader.gave_way_to is None:
                            raise
                    finally:
                        reader.free.set()
                await reader.gave_way_to.free.wait()

    def _start(self, key: _Key, record: JobRecord) -> ReaderProcess:
        self._readers = {k: reader for k, reader in self._readers.items() if not reader.is_gone}
        niceness = self._settings.conversion_niceness if key[1] == "searching" else 0
        opener = partial(_open, key[1], self._settings, record)
        assignment = Assignment("pam-reader", self._settings, opener, niceness)
        reader = self._readers[key] = ReaderProcess(self._fork_server, assignment, record.account)
        self._keep(self._watch(reader, record))
        self._make_room()
        return reader

    def _make_room(self) -> None:
        """Stops one reader if there are too many, or if together they hold too much."""
        settings = self._settings
        readers = sorted((r for r in self._readers.values() if not r.is_gone), key=_SINCE)
        idle = [reader for reader in readers if reader.free.is_set()]
        busy = [reader for reader in readers if reader not in idle]
        is_over = sum(map(_SIZE, readers)) > settings.max_job_memory_bytes
        # A lone idle reader stays, however large, or it could never answer quickly.
        is_cache_over = len(idle) > 1 and sum(map(_SIZE, idle)) > settings.reader_cache_bytes
        if idle and (is_over or is_cache_over or len(readers) > settings.reader_processes):
            # The caller with the most readers loses the one that has been idle longest. If requests
            # wait for them all, the one that answered last goes, since its turn is farthest away.
            held = Counter(reader.account for reader in readers)
            awaited = {self._readers.get(key) for key in self._lines}
            in_order = [r for r in idle if r not in awaited] + idle[::-1]
            max(in_order, key=lambda reader: held[reader.account]).stop()
        elif is_over and len(busy) > 1:  # the oldest request goes on, so each ends in its turn
            largest = max(busy[1:], key=_SIZE)
            largest.gave_way_to = busy[0]
            largest.stop()

    def _keep(self, work: Coroutine[None, None, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _watch(self, reader: ReaderProcess, record: JobRecord) -> None:
        with self._notifications.watch(record.id) as may_be_gone:
            may_be_gone.set()  # it may have been erased while the request waited for a place
            while not reader.is_gone:
                # While it builds an index, a reader has children.
                reader.size = reader.resident_bytes(_IDLE_SECONDS if reader.free.is_set() else 1)
                if record.expired or await self._is_erased(record, may_be_gone):
                    reader.stop(job_not_found())
                elif not reader.free.is_set():
                    self._hold_to_limits(reader, record)
                elif time.monotonic() - reader.since > _IDLE_SECONDS:
                    reader.stop()
                self._make_room()
                await asyncio.sleep(_WATCH_SECONDS)

    async def _is_erased(self, record: JobRecord, may_be_gone: asyncio.Event) -> bool:
        if may_be_gone.is_set():
            may_be_gone.clear()
            with suppress(QueueUnavailable):
                return await asyncio.to_thread(self._find_record, record.id) is None
            may_be_gone.set()
        return False

    def _hold_to_limits(self, reader: ReaderProcess, record: JobRecord) -> None:
        seconds, size = time.monotonic() - reader.since, sum(record.outputs.values())
        if reader.family and (overrun := reader.family.overrun(self._settings, seconds, size)):
            advice = "Download the bundle and search it offline, or filter it into smaller ones."
            detail = f"Reading the bundle {overrun}. {advice}"
            reader.stop(ServiceError(problem_types.LIMIT_EXCEEDED, detail))
