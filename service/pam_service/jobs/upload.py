"""An upload on its way into encrypted storage and then into the queue."""

import asyncio
import hashlib
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Self, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pam_core.sources.archives import HEAD_BYTES, is_packed
from pam_schemas import problem_types
from pam_schemas.job import Job, JobKind
from pam_service import audit
from pam_service.jobs.callers import Caller
from pam_service.jobs.errors import QueueUnavailable, ServiceError, StorageFull, too_many_jobs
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
from pam_service.jobs.threads import RequestThreads
from pam_service.jobs.turns import Turns

T = TypeVar("T")
_BATCH_BYTES = 1 << 20
# After this an upload goes on without its turn: if Redis hangs, each must learn so in good time.
_TURN_SECONDS = 3
# Marks the fingerprints that are taken of a request of version 2.
_FINGERPRINT_PREFIX = "2:"


@dataclass
class _ArrivingFile:
    name: str | None
    size: int = 0
    checksum: "hashlib._Hash | None" = None


class Upload:
    """Entering checks the limits and holds a place. Leaving without `submit` erases everything.

    Blocking steps run in a thread, one at a time, while the next batch arrives.
    """

    def __init__(
        self,
        store: JobStore,
        threads: RequestThreads,
        admissions: Turns,
        kind: JobKind,
        caller: Caller,
        idempotency_key: str | None = None,
        expected_bytes: int = 0,
    ) -> None:
        self._store = store
        self._prefix = caller.prefix
        self._threads = threads
        self._admissions = admissions
        self._record = JobRecord(
            id=new_job_id(), kind=kind, owner=caller.owner, account=caller.account, created_at=now()
        )
        self._key = caller.scoped(idempotency_key) if idempotency_key else None
        self._digest = hashlib.sha256(f"{self._key} {kind}".encode()) if self._key else None
        self._expected_bytes = expected_bytes
        self._files: list[_ArrivingFile] = []
        self._writer: EncryptingWriter | None = None
        self._batch = bytearray()
        self._step: Future[object] | None = None
        self._stored_bytes = 0
        self._queued = False
        self._may_be_queued = False
        self._renewed_at = time.monotonic()
        # A retry holds no place and stores nothing. Its body is only compared with the first.
        self._is_retry = False

    async def __aenter__(self) -> Self:
        async with self._admissions.held(self._record.account, _TURN_SECONDS):
            await self._run(self._reserve)
        self._heartbeat = asyncio.create_task(self._keep_lease())
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        self._heartbeat.cancel()
        if not self._queued:
            # Shielded, so that it is done even for a request that is being cancelled.
            await asyncio.shield(self._threads.run(self._discard))

    async def begin_file(self, name: str | None) -> None:
        if len(self._files) == (settings := self._store.settings).max_upload_files:
            what = "The upload has too many files"
            raise settings.exceeded("max_upload_files", what, "Send them as one ZIP")
        await self._send_batch()
        await self._run(lambda: self._open_next_file(name))

    async def write(self, chunk: bytes | bytearray | memoryview) -> None:
        self._batch += chunk
        if len(self._batch) >= _BATCH_BYTES:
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
        files = [UploadedFile.named(file.name, file.size, default_name) for file in self._files]
        request = JobRequest.of(files, options, inputs)
        present = partial(self._store.present, prefix=self._prefix)
        return await self._run(lambda: present(self._enqueue(request, request_id)))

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
        while not self._is_retry:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            with suppress(QueueUnavailable):
                await asyncio.to_thread(self._store.records.renew_lease, self._record)
                if self._has_held_lease:
                    self._renewed_at = time.monotonic()

    @property
    def _has_held_lease(self) -> bool:
        """If the lease lapsed, as while Redis was away, the upload may have been swept."""
        return time.monotonic() - self._renewed_at < self._store.settings.lease_seconds

    def _reserve(self) -> None:
        settings, records = self._store.settings, self._store.records
        self._is_retry = bool(self._key and records.holder_of(self._key))
        if self._is_retry:
            return
        self._store.require_key()
        if not self._store.storage.has_room(self._expected_bytes):
            raise StorageFull
        open_jobs, waiting = records.add(self._record)
        try:
            if open_jobs > settings.max_open_jobs:
                raise too_many_jobs(settings.max_open_jobs)
            if waiting > settings.max_queue_length:
                raise ServiceError(
                    problem_types.QUEUE_FULL,
                    f"{settings.max_queue_length:,} jobs are waiting, which is the limit "
                    "(PAM_MAX_QUEUE_LENGTH). Try again shortly.",
                )
            self._store.charge(self._record, self._expected_bytes)
        except ServiceError:
            records.remove(self._record.id)
            raise

    def _commit_last_file(self) -> None:
        if self._writer:
            self._writer.commit()

    def _open_next_file(self, name: str | None) -> None:
        self._commit_last_file()
        if not self._is_retry:
            stored_name = upload_file(len(self._files))
            self._writer = self._store.storage.create(self._record.id, stored_name)
        self._files.append(_ArrivingFile(name))

    def _store_batch(self, batch: bytearray) -> None:
        file, is_conversion = self._files[-1], self._record.kind == "convert"
        # A conversion records the checksum of each file it reads, but not of an archive.
        if is_conversion and not file.size and not is_packed(bytes(batch[:HEAD_BYTES])):
            file.checksum = hashlib.sha256()
        for digest in filter(None, (file.checksum, self._digest)):
            digest.update(batch)
        file.size += len(batch)
        self._stored_bytes += len(batch)
        if self._writer:
            if self._stored_bytes > self._expected_bytes:  # chunked or gzip
                self._store.charge(self._record, self._stored_bytes)
            self._writer.write(batch)

    def _enqueue(self, request: JobRequest, request_id: str | None) -> JobRecord:
        fingerprint = None
        if self._digest:
            self._digest.update(msgspec.json.encode(request))
            fingerprint = _FINGERPRINT_PREFIX + self._digest.hexdigest()
        if self._is_retry:
            return self._earlier_job(fingerprint)
        for number, file in enumerate(self._files):
            sha256 = file.checksum.hexdigest() if file.checksum else None
            request.files[number] = replace(request.files[number], sha256=sha256)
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

        if not self._store.settings.max_stored_bytes:  # then nothing has counted its bytes yet
            self._store.records.charge(self._record, self._stored_bytes, most=0)
        self._may_be_queued = True  # if Redis fails now, we cannot tell whether it took the job
        record = self._store.records.update(self._record.id, queue)
        if record is None:
            return self._earlier_job(fingerprint)
        self._queued = True
        inputs = list(map(audit.short_id, request.inputs))
        audit.record("job queued", **record.log_fields, inputs=inputs)
        return record

    def _earlier_job(self, fingerprint: str | None) -> JobRecord:
        earlier = self._store.records.holder_of(self._key) if self._key else None
        if earlier is None:
            if not self._is_retry and not self._has_held_lease:
                raise QueueUnavailable
            detail = "The job was erased while its upload was arriving."
            raise ServiceError(problem_types.JOB_NOT_FOUND, detail)
        # A fingerprint from before 0.2.0 cannot be taken again, so the key and the route decide.
        is_comparable = (earlier.fingerprint or "").startswith(_FINGERPRINT_PREFIX)
        same_route = earlier.kind == self._record.kind
        if not same_route or (is_comparable and earlier.fingerprint != fingerprint):
            raise ServiceError(
                problem_types.IDEMPOTENCY_KEY_REUSED,
                "This Idempotency-Key came earlier with other files, other options or to another "
                "route. Use a new key for each new request.",
            )
        return earlier

    def _discard(self) -> None:
        if self._step:
            wait([self._step])
        if self._writer:
            self._writer.abandon()
        # Whatever fails here is left to the sweeper.
        if not self._may_be_queued:
            with suppress(ServiceError):  # first, since Redis may be down or need the space
                self._store.storage.erase(self._record.id)
        with suppress(ServiceError):
            self._store.records.remove(self._record.id, when=self._record.continues)
        if self._may_be_queued:
            self._store.tidy(self._record.id)
