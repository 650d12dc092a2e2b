"""An upload on its way into encrypted storage and then into the queue."""

import asyncio
import hashlib
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future, wait
from contextlib import suppress
from typing import Self, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pam_core.errors import LimitExceeded
from pam_core.sources.archives import HEAD_BYTES, is_packed
from pam_schemas import problem_types
from pam_schemas.job import Job, JobKind
from pam_service import audit
from pam_service.jobs.callers import Caller
from pam_service.jobs.errors import QueueUnavailable, QuotaExceeded, ServiceError, StorageFull
from pam_service.jobs.records import (
    REQUEST_FILE,
    JobRecord,
    JobRequest,
    UploadedFile,
    new_job_id,
    now,
    upload_file,
)
from pam_service.jobs.storage.encryption import EncryptingWriter
from pam_service.jobs.store import HEARTBEAT_SECONDS, JobStore
from pam_service.jobs.turns import Turns

T = TypeVar("T")
_BATCH_BYTES = 1 << 20
# After this an upload goes on without its turn: if Redis hangs, each must learn so in good time.
_TURN_SECONDS = 3


class _Unstored:
    """Stands for a file of which only the size is needed."""

    def __init__(self, size: int = 0) -> None:
        self.size = size

    def write(self, data: bytearray) -> None:
        self.size += len(data)

    def commit(self) -> None:
        pass

    abandon = commit


class Upload:
    """Entering holds a place in the queue. Leaving without `submit` erases everything.

    Blocking steps run in a thread, one at a time, while the next batch arrives.
    """

    def __init__(
        self,
        store: JobStore,
        threads: Executor,
        admissions: Turns,
        kind: JobKind,
        caller: Caller,
        idempotency_key: str | None,
        expected_bytes: int | None,
    ) -> None:
        self._store = store
        self._threads = threads
        self._admissions = admissions
        self._record = JobRecord(
            id=new_job_id(), kind=kind, owner=caller.owner, account=caller.account, created_at=now()
        )
        self._key = caller.scoped(idempotency_key) if idempotency_key else None
        self._digest = hashlib.sha256(f"{self._key} {kind}".encode()) if self._key else None
        self._expected_bytes = expected_bytes or 0
        self._names: list[str | None] = []
        self._writers: list[EncryptingWriter | _Unstored] = []
        # By the file's number.
        self._checksums: dict[int, hashlib._Hash] = {}
        self._batch = bytearray()
        self._step: Future[object] | None = None
        self._stored_bytes = 0
        self._queued = False
        self._may_be_queued = False
        self._renewed_at = time.monotonic()
        # Set for a retry that came past a limit. It holds no place and stores nothing: its body
        # is read only to learn whether it is the earlier request.
        self._refusal: ServiceError | None = None

    async def __aenter__(self) -> Self:
        async with self._admissions.held(self._record.account, _TURN_SECONDS):
            await self._run(self._reserve)
        self._heartbeat = asyncio.create_task(self._keep_lease())
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        self._heartbeat.cancel()
        if not self._queued:
            # Shielded, so that it is done even for a request that is being cancelled.
            await asyncio.shield(asyncio.wrap_future(self._threads.submit(self._discard)))

    async def begin_file(self, name: str | None) -> None:
        most = self._store.settings.max_upload_files
        if len(self._names) == most:
            raise LimitExceeded(
                f"The upload has too many files: the limit is {most:,} (PAM_MAX_UPLOAD_FILES). "
                "Send them as one ZIP."
            )
        await self._send_batch()
        await self._run(self._open_next_file)
        self._names.append(name)

    async def write(self, chunk: bytes | bytearray | memoryview) -> None:
        self._batch += chunk
        if len(self._batch) >= _BATCH_BYTES or self._refusal:
            await self._send_batch()

    async def submit(
        self,
        options: Struct,
        request_id: str | None = None,
        *,
        inputs: tuple[str, ...] = (),
        default_name: str | None = None,
    ) -> Job:
        """`inputs` are the ids that `input` gave. `default_name` is for files without one."""
        await self._send_batch()
        await self._run(self._commit_last_file)
        files = [
            UploadedFile.named(name, writer.size, default_name)
            for name, writer in zip(self._names, self._writers, strict=True)
        ]
        request = JobRequest.of(self._record.kind, files, options, inputs)
        return await self._run(lambda: self._store.present(self._enqueue(request, request_id)))

    async def _run(self, step: Callable[[], T]) -> T:
        await self._finish_step()
        future = self._threads.submit(step)
        self._step = future  # type: ignore[assignment]
        return await asyncio.wrap_future(future)

    async def _send_batch(self) -> None:
        if self._batch:
            await self._finish_step()
            self._step = self._threads.submit(self._store_batch, self._batch)
            self._batch = bytearray()

    async def _finish_step(self) -> None:
        if self._step:
            await asyncio.wrap_future(self._step)

    async def _keep_lease(self) -> None:
        while not self._refusal:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            with suppress(QueueUnavailable):
                await asyncio.to_thread(self._store.records.renew_lease, self._record)
                if self._has_held_lease:
                    self._renewed_at = time.monotonic()

    @property
    def _has_held_lease(self) -> bool:
        """Without a break. If not, as while Redis was away, the upload may have been swept."""
        return time.monotonic() - self._renewed_at < self._store.settings.lease_seconds

    def _reserve(self) -> None:
        settings, records = self._store.settings, self._store.records
        if not self._store.storage.has_room(self._expected_bytes):
            raise StorageFull
        open_jobs, waiting = records.add(self._record)
        if open_jobs > settings.max_open_jobs:
            kind = problem_types.TOO_MANY_JOBS
            detail = (
                f"You have {settings.max_open_jobs:,} jobs and uploads that have not ended, which "
                "is the limit (PAM_MAX_OPEN_JOBS). Wait for one to end, or delete one."
            )
        elif waiting > settings.max_queue_length:
            kind = problem_types.QUEUE_FULL
            detail = (
                f"{settings.max_queue_length:,} jobs are waiting, which is the limit "
                "(PAM_MAX_QUEUE_LENGTH). Try again shortly."
            )
        else:
            self._charge(self._expected_bytes)
            return
        self._refuse(ServiceError(kind, detail, retry_after=5))

    def _refuse(self, refusal: ServiceError) -> None:
        """Give up the place in the queue. Raises, unless the request may be a retry."""
        self._store.records.remove(self._record.id)
        self._refusal = refusal
        if not (self._key and self._store.records.holder_of(self._key)):
            raise refusal

    def _charge(self, size: int) -> None:
        try:
            self._store.charge(self._record, size)
        except QuotaExceeded as refusal:
            self._refuse(refusal)
            if self._writers:
                self._writers[-1].abandon()
                self._writers[-1] = _Unstored(self._writers[-1].size)
                self._store.storage.erase(self._record.id)

    def _commit_last_file(self) -> None:
        if self._writers:
            self._writers[-1].commit()

    def _open_next_file(self) -> None:
        self._commit_last_file()
        name = upload_file(len(self._writers))
        create = self._store.storage.create
        self._writers.append(_Unstored() if self._refusal else create(self._record.id, name))

    def _store_batch(self, batch: bytearray) -> None:
        self._stored_bytes += len(batch)
        if self._stored_bytes > self._expected_bytes and not self._refusal:  # chunked or gzip
            self._charge(self._stored_bytes)
        self._add_to_checksum(batch)
        self._writers[-1].write(batch)
        if self._digest:
            self._digest.update(batch)

    def _add_to_checksum(self, batch: bytearray) -> None:
        """A conversion records that of each file it reads, but not of the archive around one."""
        number, is_first = len(self._writers) - 1, not self._writers[-1].size
        if is_first and self._record.kind == "convert" and not is_packed(bytes(batch[:HEAD_BYTES])):
            self._checksums[number] = hashlib.sha256()
        if checksum := self._checksums.get(number):
            checksum.update(batch)

    def _enqueue(self, request: JobRequest, request_id: str | None) -> JobRecord:
        if self._digest:
            self._digest.update(msgspec.json.encode(request))
        fingerprint = self._digest.hexdigest() if self._digest else None
        if self._refusal:
            return self._earlier_job(fingerprint)
        for number, checksum in self._checksums.items():
            request.files[number] = replace(request.files[number], sha256=checksum.hexdigest())
        self._store.storage.put(self._record.id, REQUEST_FILE, msgspec.json.encode(request))

        def queue(record: JobRecord) -> JobRecord:
            if record.stage != "uploading":  # an earlier try went through, and its reply was lost
                return record
            return replace(
                record,
                stage="queued",
                ticket=1,
                created_at=now(),
                request_id=request_id,
                idempotency_key=self._key,
                fingerprint=fingerprint,
            )

        self._may_be_queued = True  # if Redis fails now, we cannot tell whether it took the job
        record = self._store.records.update(self._record.id, queue)
        if record is None:
            return self._earlier_job(fingerprint)
        self._queued = True
        audit.record(
            "job queued", **record.log_fields, inputs=list(map(audit.short_id, request.inputs))
        )
        return record

    def _earlier_job(self, fingerprint: str | None) -> JobRecord:
        earlier = self._store.records.holder_of(self._key) if self._key else None
        if earlier is None:
            raise self._refusal or (_erased() if self._has_held_lease else QueueUnavailable())
        if earlier.fingerprint != fingerprint:
            raise ServiceError(
                problem_types.IDEMPOTENCY_KEY_REUSED,
                "This Idempotency-Key came earlier with other files, other options or to another "
                "route. Use a new key for each new request.",
            )
        return earlier

    def _discard(self) -> None:
        if self._step:
            wait([self._step])
        if self._writers:
            self._writers[-1].abandon()
        # Whatever fails here is left to the sweeper.
        if not self._may_be_queued:
            with suppress(ServiceError):  # first, since Redis may be down or need the space
                self._store.storage.erase(self._record.id)
        with suppress(ServiceError):
            self._store.records.remove(self._record.id, when=self._record.continues)
        if self._may_be_queued:
            self._store.tidy(self._record.id)


def _erased() -> ServiceError:
    detail = "The job was erased while its upload was arriving."
    return ServiceError(problem_types.JOB_NOT_FOUND, detail)
