"""Everything that request handlers do with jobs."""

import asyncio
import posixpath
import re
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial
from typing import Self

import msgspec
from prometheus_client import generate_latest

from pam_core.errors import InvalidOption
from pam_schemas import problem_types
from pam_schemas.export import Export
from pam_schemas.job import Job, JobPage
from pam_service.jobs.callers import Caller
from pam_service.jobs.download import (
    ANY_BYTES,
    PIECE_BYTES,
    SAFE_MEDIA_TYPES,
    Download,
    in_pieces,
    read_stored,
)
from pam_service.jobs.errors import QueueUnavailable, ServiceError, job_not_found
from pam_service.jobs.helpers.process import ForkServer
from pam_service.jobs.helpers.small_requests import SmallRequests
from pam_service.jobs.metrics import JobMetrics
from pam_service.jobs.notifications import EndNotifications
from pam_service.jobs.readiness import Probe
from pam_service.jobs.reading.pool import ReaderPool
from pam_service.jobs.records import JobRecord, Output, bundle_file_name, is_job_id, is_upload_id
from pam_service.jobs.results import Formatted
from pam_service.jobs.resumable.client import Uploads
from pam_service.jobs.store import JobStore
from pam_service.jobs.tallies import count_request
from pam_service.jobs.threads import RequestThreads
from pam_service.jobs.turns import Turns
from pam_service.jobs.upload import Upload
from pam_service.settings import Settings

# A waiting request looks again this often, in case the news of the ending was lost.
_RECHECK_SECONDS = 2.0
_RATE_CHECK_SECONDS = 0.5


class _Verdict(msgspec.Struct):
    """Holds the few fields of a report that a download needs, so the API decodes no more."""

    valid: bool
    export: Export | None = None


class Jobs:
    """Enter it for the life of the application. Its methods raise `ServiceError`."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._store = JobStore(settings)
        # Slow storage must not hold up the short calls to Redis, which use asyncio's own threads.
        self._threads = RequestThreads(32, thread_name_prefix="storage")
        # A burst of one caller's uploads on all those threads would starve the event loop.
        self.admit = partial(Upload, self._store, self._threads, Turns(8))
        self.uploads = Uploads(self._store.uploads, self._threads)
        self._notifications = EndNotifications()
        self._fork_server = ForkServer()
        self.small_requests = SmallRequests(settings, self._fork_server)
        self._readers = ReaderPool(
            settings, self._fork_server, self._notifications, self._store.records.get
        )
        self.probe = Probe(self._store)
        self._tasks: list[asyncio.Task[object]] = []
        self._draining = False

    async def __aenter__(self) -> Self:
        self._fork_server.start()
        self._tasks = [asyncio.create_task(self.probe.readiness())]  # which logs what is wrong
        if url := self._settings.redis_url:
            self._tasks.append(asyncio.create_task(self._notifications.listen(url)))
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self._readers.close()
        self._fork_server.close()  # which ends the helpers too
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks, timeout=1)
        self._store.records.redis.close()

    def stop_waiting(self) -> None:
        """From now on `get` gives the job as it stands, so that the process can end."""
        self._draining = True
        self._notifications.wake_all()

    async def check_rate(self, caller: Caller) -> None:
        """Passes while Redis is away, since small validations must go on working."""
        most = self._settings.max_requests_per_minute
        if not most:
            return
        counting = asyncio.to_thread(count_request, self._store.records.redis, caller.account)
        try:
            requests, seconds_left = await asyncio.wait_for(counting, _RATE_CHECK_SECONDS)
        except (QueueUnavailable, TimeoutError):
            return
        if requests > most:
            raise ServiceError(
                problem_types.RATE_LIMITED,
                f"The limit is {most:,} requests a minute (PAM_MAX_REQUESTS_PER_MINUTE). "
                f"Try again in {seconds_left} s.",
                headers={"Retry-After": str(seconds_left)},
            )

    async def get(self, job_id: str, caller: Caller, wait: float = 0.0) -> Job:
        """The job, as soon as it has ended or after `wait` seconds."""
        clock = asyncio.get_running_loop().time
        deadline = clock() + wait
        record = None
        with self._notifications.watch(job_id) as may_have_ended:
            while True:
                may_have_ended.clear()
                try:
                    record = await self._find(job_id, caller)
                except QueueUnavailable:
                    if record is None:  # otherwise Redis may be back before the wait is over
                        raise
                if record.ended or self._draining or clock() >= deadline:
                    break
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(deadline - clock(), _RECHECK_SECONDS)):
                        await may_have_ended.wait()
        return await self._present(record, caller)

    async def page(self, caller: Caller, limit: int, cursor: str | None = None) -> JobPage:
        assert caller.owner is not None
        if cursor and not re.fullmatch(r"[0-9]{17}\.[0-9a-f]{32}", cursor):
            raise InvalidOption("`cursor` must be the `next_cursor` of an earlier page.")
        stored = self._store.records
        positions = await asyncio.to_thread(stored.owned_by, caller.owner, cursor, limit + 1)
        job_ids = [position.partition(".")[2] for position in positions[:limit]]
        records = await asyncio.to_thread(stored.get_many, job_ids)
        return JobPage(
            jobs=[await self._present(record, caller) for record in records if not record.expired],
            next_cursor=positions[limit - 1] if len(positions) > limit else None,
        )

    async def delete(self, job_id: str, caller: Caller) -> None:
        record = await self._find(job_id, caller)
        await self._threads.run(self._store.remove, record.id)

    async def delete_upload(self, upload_id: str, caller: Caller) -> None:
        record = await self.uploads.get(upload_id, caller)
        await self._threads.run(self._store.remove, record.id)

    async def erase_all(self, caller: Caller) -> tuple[int, int]:
        return await self._threads.run(self._store.erase_all, caller)

    async def result(
        self, job_id: str, caller: Caller, output: Output, form: str
    ) -> tuple[Formatted, AsyncIterator[bytes] | None]:
        """A report or a rendering. If it is large, its body is the stream that comes with it."""
        record = await self._find_with(job_id, caller, output)
        if record.outputs[output] <= PIECE_BYTES:
            stored = await self._stored(record, output)
            if formatted := await self.small_requests.format(caller.account, output, stored, form):
                return formatted, None

        piece_at = partial(self._readers.ask, record, "piece", output, form)
        first = msgspec.msgpack.decode(await piece_at(None), type=Formatted)
        return first, in_pieces(piece_at, 0, first=first.body)

    async def download(
        self, job_id: str, caller: Caller, output: Output, allow_invalid: bool = True
    ) -> Download:
        """A bundle or an export."""
        record = await self._find_with(job_id, caller, output, allow_invalid)
        name, media_type = bundle_file_name(job_id), "application/zip"
        if output == "export" and (made := (await self._verdict(record)).export):
            name, media_type = made.file_name, made.media_type
        open_file = partial(self._store.storage.open, job_id, record.file_of(output))
        # Once the answer has begun, it is too late to say that the file is gone or its key retired.
        await self._threads.run(lambda: open_file().close())
        read = partial(read_stored, open_file, self._threads)
        return Download(name, media_type, record.outputs[output], record.ticket_id, read)

    async def ask(self, job_id: str, caller: Caller, method: str, *arguments: object) -> bytes:
        """Calls a method of `OpenBundle`. Most answers are JSON, ready to be sent."""
        record = await self._find_with(job_id, caller, "bundle")
        return await self._readers.ask(record, method, *arguments)

    async def file(self, job_id: str, caller: Caller, path: str, allow_invalid: bool) -> Download:
        """Prepare the download of one file in a job's bundle."""
        record = await self._find_with(job_id, caller, "bundle", allow_invalid)
        size = int(await self._readers.ask(record, "file_size", path))
        read = partial(in_pieces, partial(self._readers.ask, record, "file", path))
        media_type = SAFE_MEDIA_TYPES.get(posixpath.splitext(path)[1].lower(), ANY_BYTES)
        return Download(posixpath.basename(path), media_type, size, record.ticket_id, read)

    async def require_input(self, id: str, caller: Caller) -> None:
        """It must be the caller's finished upload, or their job with a bundle."""
        if is_upload_id(id):
            await self.uploads.require_finished(id, caller)
        else:
            await self._find_with(id, caller, "bundle")

    async def is_retry(self, caller: Caller, idempotency_key: str) -> bool:
        key = caller.scoped(idempotency_key)
        return await asyncio.to_thread(self._store.records.holder_of, key) is not None

    async def metrics(self) -> bytes:
        return await asyncio.to_thread(generate_latest, JobMetrics(self._store.records))

    async def _verdict(self, record: JobRecord) -> _Verdict:
        return msgspec.json.decode(await self._stored(record, "report"), type=_Verdict)

    async def _find(self, job_id: str, caller: Caller) -> JobRecord:
        if not is_job_id(job_id):
            raise job_not_found()
        record = await asyncio.to_thread(self._store.records.get, job_id)
        if (
            not record
            or record.stage == "uploading"
            or record.expired
            or record.owner != caller.owner
        ):
            raise job_not_found()
        return record

    async def _find_with(
        self, job_id: str, caller: Caller, output: Output, allow_invalid: bool = True
    ) -> JobRecord:
        record = await self._find(job_id, caller)
        if not record.ended:
            raise ServiceError(
                problem_types.JOB_NOT_FINISHED,
                f"The job is {record.stage}. Ask for the job with `wait=60` to learn when it ends.",
            )
        if problem := (await self._present(record, caller)).error:
            raise ServiceError(
                problem_types.JOB_FAILED, f"The job failed ({problem.code}). {problem.detail}"
            )
        if output not in record.outputs:
            raise ServiceError(
                problem_types.NOT_FOUND,
                f"This {record.kind} job has no {output}. Follow the job's `links`.",
            )
        is_fine = allow_invalid or output != "bundle" or record.valid
        if not (is_fine or (await self._verdict(record)).valid):
            raise ServiceError(
                problem_types.RESULT_INVALID,
                f"The bundle still has errors, which the report of the job {job_id} lists. Mend "
                "them and send it again, or add 'allow_invalid=true' to get the bundle as it is.",
            )
        return record

    async def _stored(self, record: JobRecord, output: Output) -> bytes:
        return await self._threads.run(self._store.storage.get, record.id, record.file_of(output))

    async def _present(self, record: JobRecord, caller: Caller) -> Job:
        if record.failure:  # its reason may lie in storage
            return await self._threads.run(self._store.present, record, caller.prefix)
        return self._store.present(record, caller.prefix)
