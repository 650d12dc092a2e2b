"""One try at a job, in the job's own process: do the work, then publish how it ended."""

import dataclasses
import mmap
import os
import time
from contextlib import suppress

import structlog
from msgspec.structs import replace

from pam_core.dispatch.inputs import NeedsConversion
from pam_core.dispatch.table import SERVED
from pam_core.errors import PamError
from pam_core.runtime import Runtime
from pam_schemas import problem_types
from pam_schemas.progress import Progress
from pam_service.jobs.errors import (
    QueueUnavailable,
    ServiceError,
    StorageFull,
    StorageUnavailable,
    is_out_of_space,
)
from pam_service.jobs.records import Failure, JobRecord, Output
from pam_service.jobs.store import JobStore
from pam_service.settings import Settings
from pam_workers.job import run_operation, store_output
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


def out_of_time(settings: Settings) -> Failure:
    return _over_limit(f"ran for more than {settings.max_job_seconds:,} s", "PAM_MAX_JOB_SECONDS")


def out_of_memory(settings: Settings) -> Failure:
    what = f"needed more memory than it may have, at most {settings.max_job_memory_bytes:,} bytes"
    return _over_limit(what, "PAM_MAX_JOB_MEMORY_BYTES")


def out_of_proportion(most: int) -> Failure:
    what = f"needed more memory than an input of its size may take, at most {most:,} bytes"
    return _over_limit(what, "PAM_MAX_MEMORY_RATIO", "Send it uncompressed")


def _over_limit(what: str, setting: str, advice: str = "Send less at a time") -> Failure:
    return Failure(
        problem_types.LIMIT_EXCEEDED.code,
        f"The job {what} ({setting}). {advice}, or have the limit raised.",
    )


class Attempt:
    def __init__(self, record: JobRecord, store: JobStore, runtime: Runtime) -> None:
        self._record = record
        self._store = store
        # The model is given up in time to write what it has answered.
        seconds = store.settings.max_job_seconds * _MODEL_SHARE_OF_TIME
        model = runtime.model and dataclasses.replace(runtime.model, total_seconds=seconds)
        self._runtime = dataclasses.replace(runtime, on_progress=self._note_progress, model=model)
        self._progress = record.progress
        self._valid: bool | None = None
        self._next_report = 0.0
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
        if failure and (writes := SERVED[self._record.kind].writes):
            with suppress(ServiceError):  # on a full disk, Redis needs the space to take the news
                self._store.storage.delete(self._record.id, [self._record.file_of(writes)])
        progress = self._progress if failure else _completed(self._progress)
        retry_while_redis_is_down(
            lambda: self._store.finish(self._record, failure, outputs, progress, self._valid)
        )

    def _work(self) -> tuple[Failure | None, dict[Output, int]]:
        record, storage = self._record, self._store.storage
        try:
            result, outputs = run_operation(record, self._store, self._runtime, self._note_size)
        except PamError as error:
            problem = replace(error.problem(), request_id=record.request_id)
            return Failure(error.code), store_output(storage, record, "problem", problem)
        outputs |= store_output(storage, record, SERVED[record.kind].result_name, result)
        # The results take the place of the job's upload.
        retry_while_redis_is_down(lambda: self._store.charge(record, sum(outputs.values())))
        self._valid = getattr(result, "valid", None)
        return None, outputs

    def _explain(self, error: BaseException) -> Failure:
        if is_out_of_space(error):  # in the scratch folder
            error = StorageFull()
        if isinstance(error, ServiceError):
            return Failure(error.code, str(error))
        if isinstance(error, MemoryError):
            return out_of_memory(self._store.settings)
        log.error("job met a fault", exc_info=error)
        return _INTERNAL_ERROR

    def _note_size(self, size: int) -> None:
        self._input_bytes[:] = size.to_bytes(8)

    def _note_progress(self, progress: Progress) -> None:
        self._progress = progress
        if time.monotonic() >= self._next_report:
            with suppress(QueueUnavailable):
                self._store.report_progress(self._record, progress)
            self._next_report = time.monotonic() + _PROGRESS_SECONDS


def _completed(progress: Progress) -> Progress:
    return replace(progress, phase="done", bytes_done=progress.bytes_total)
