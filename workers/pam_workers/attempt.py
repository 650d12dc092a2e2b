"""Tries a job once, in the job's own process, and publishes how it ended."""

import dataclasses
import mmap
import os
import time
from contextlib import nullcontext, suppress
from functools import partial

import msgspec
import structlog
from msgspec.structs import replace

from pam_core.dispatch.operation import Result
from pam_core.dispatch.running import perform
from pam_core.dispatch.table import SERVED
from pam_core.documents.writers import OneFileWriter
from pam_core.documents.writers.zips import ZipWriter
from pam_core.errors import NeedsConversion, PamError
from pam_core.runtime import Runtime
from pam_core.sources import InputFile
from pam_schemas import problem_types
from pam_schemas.progress import Progress
from pam_service import audit
from pam_service.jobs.errors import (
    QueueUnavailable,
    ServiceError,
    StorageFull,
    StorageUnavailable,
    UnreadableStoredFile,
    is_out_of_space,
)
from pam_service.jobs.records import (
    REQUEST_FILE,
    Failure,
    JobRecord,
    JobRequest,
    Output,
    is_upload_id,
    upload_file,
)
from pam_service.jobs.resumable.reader import upload_as_input
from pam_service.jobs.store import JobStore
from pam_workers.retry import retry_while_redis_is_down

_PROGRESS_SECONDS = 0.25
_MODEL_SHARE_OF_TIME = 0.8
# With three tries, a job outlasts a restart of the storage server.
_STORAGE_PAUSE_SECONDS = 5
_INTERNAL_ERROR = Failure(
    problem_types.INTERNAL_ERROR.code,
    "The job met a fault in the service. Give the operator this request id; the log says where.",
)
log = structlog.get_logger()


def over_limit(overrun: str) -> Failure:
    return Failure(
        problem_types.LIMIT_EXCEEDED.code,
        f"The job {overrun}. Send less at a time or uncompressed, or have the limit raised.",
    )


class Attempt:
    def __init__(self, record: JobRecord, store: JobStore, runtime: Runtime) -> None:
        self._record = record
        self._store = store
        self._operation = SERVED[record.kind]
        # The model is given up in time to write what it has answered.
        seconds = store.settings.max_job_seconds * _MODEL_SHARE_OF_TIME
        model = runtime.model and dataclasses.replace(runtime.model, total_seconds=seconds)
        self._runtime = dataclasses.replace(runtime, on_progress=self._note_progress, model=model)
        self._progress = record.progress
        self._valid: bool | None = None
        self._next_report = 0.0
        self._uploads: list[str] = []
        # The job's process learns the size, and the worker that forked it reads it here.
        self._input_bytes = mmap.mmap(-1, 8)

    @property
    def input_bytes(self) -> int:
        return int.from_bytes(self._input_bytes[:])

    def run(self) -> None:
        structlog.contextvars.bind_contextvars(**self._record.log_fields)
        log.info("job started", pid=os.getpid(), tries=self._record.tries)
        try:
            failure, outputs = self._work()
        except NeedsConversion:
            retry_while_redis_is_down(lambda: self._store.hand_over(self._record))
            return
        except StorageUnavailable as error:
            log.warning("storage unavailable", exc_info=error)
            time.sleep(_STORAGE_PAUSE_SECONDS)
            last_failure = Failure(error.code, str(error))
            retry_while_redis_is_down(lambda: self._store.retry(self._record, last_failure))
            return
        except BaseException as error:  # a panic in Rust too: RQ would put its text in Redis
            failure, outputs = self._explain(error), {}
        if failure and (writes := self._operation.writes):
            with suppress(ServiceError):  # on a full disk, Redis needs the space to take the news
                self._store.storage.delete(self._record.id, [self._record.file_of(writes)])
        for upload in self._uploads:
            retry_while_redis_is_down(partial(self._store.uploads.note_read, upload))
        retry_while_redis_is_down(
            lambda: self._store.finish(self._record, failure, outputs, self._progress, self._valid)
        )

    def _work(self) -> tuple[Failure | None, dict[Output, int]]:
        record = self._record
        try:
            result, outputs = self._run_operation()
        except PamError as error:
            problem = replace(error.problem(), request_id=record.request_id)
            return Failure(error.code), self._store_output("problem", problem)
        outputs |= self._store_output(self._operation.result_name, result)
        # The results take the place of the job's upload.
        retry_while_redis_is_down(lambda: self._store.charge(record, sum(outputs.values())))
        self._valid = getattr(result, "valid", None)
        self._progress = replace(
            self._progress, phase="done", bytes_done=self._progress.bytes_total
        )
        return None, outputs

    def _run_operation(self) -> tuple[Result, dict[Output, int]]:
        """Gives the result, and the size of any file made. Callers see neither yet."""
        record, storage, operation = self._record, self._store.storage, self._operation
        request = msgspec.json.decode(storage.get(record.id, REQUEST_FILE), type=JobRequest)
        self._uploads = [*filter(is_upload_id, request.inputs)]
        inputs = [*map(self._input_named, request.inputs)] + [
            file.as_input(partial(storage.open, record.id, upload_file(index)))
            for index, file in enumerate(request.files)
        ]
        self._input_bytes[:] = sum(file.size for file in inputs).to_bytes(8)
        options = msgspec.convert(request.options, operation.options)
        may_convert = record.queue == "conversions"
        receipts: list[bytes] = []
        runtime = dataclasses.replace(
            self._runtime, on_receipt=receipts.append, on_account=audit.record_account
        )
        run = partial(perform, operation, inputs, options, runtime, may_convert=may_convert)
        try:
            if not operation.writes:
                return run(), {}
            with (
                storage.create(record.id, record.file_of(operation.writes)) as file,
                nullcontext(OneFileWriter(file))
                if operation.is_one_file(options)
                else ZipWriter(file) as out,
            ):
                result = run(out)
        except UnreadableStoredFile:
            for id in request.inputs:  # it may have been erased while it was being read
                self._input_named(id)
            raise
        outputs: dict[Output, int] = {operation.writes: file.size}
        if receipts and operation.writes == "bundle":
            storage.put(record.id, record.file_of("receipt"), receipts[0])
            outputs["receipt"] = 0  # It is ours, so the caller is not charged for it.
        return result, outputs

    def _input_named(self, id: str) -> InputFile:
        """It is read where it lies, so that erasing it leaves no copy."""
        store, owner = self._store, self._record.owner
        if is_upload_id(id):
            return retry_while_redis_is_down(lambda: upload_as_input(store.uploads, id, owner))
        job = retry_while_redis_is_down(lambda: store.records.get(id))
        if job is None or job.expired or job.owner != owner or "bundle" not in job.outputs:
            raise ServiceError(
                problem_types.JOB_NOT_FOUND,
                "A job that `input` names has expired or been deleted. Send its bundle as a file.",
            )
        return store.storage.bundle_of(job)

    def _store_output(self, output: Output, value: object) -> dict[Output, int]:
        data = msgspec.json.encode(value)
        self._store.storage.put(self._record.id, self._record.file_of(output), data)
        return {output: len(data)}

    def _explain(self, error: BaseException) -> Failure:
        if is_out_of_space(error):  # in the scratch folder
            error = StorageFull()
        if isinstance(error, ServiceError):
            return Failure(error.code, str(error))
        if isinstance(error, MemoryError):
            return over_limit("needed more memory than it may have (PAM_MAX_JOB_MEMORY_BYTES)")
        log.error("job met a fault", exc_info=error)
        return _INTERNAL_ERROR

    def _note_progress(self, progress: Progress) -> None:
        self._progress = progress
        if time.monotonic() >= self._next_report:
            with suppress(QueueUnavailable):
                self._store.update(self._record, lambda job: replace(job, progress=progress))
            self._next_report = time.monotonic() + _PROGRESS_SECONDS
