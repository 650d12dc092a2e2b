"""Runs a job's operation on its stored upload, with the outputs going to storage."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial

import msgspec

from pam_core.dispatch.operation import Result
from pam_core.dispatch.running import perform
from pam_core.dispatch.table import SERVED
from pam_core.documents.writers import OneFileWriter
from pam_core.documents.writers.zips import ZipWriter
from pam_core.runtime import Runtime
from pam_core.sources import InputFile
from pam_schemas import problem_types
from pam_service.jobs.errors import ServiceError, UnreadableStoredFile
from pam_service.jobs.records import (
    REQUEST_FILE,
    JobRecord,
    JobRequest,
    Output,
    bundle_file_name,
    upload_file,
)
from pam_service.jobs.resumable.reader import upload_as_input
from pam_service.jobs.resumable.records import is_upload_id
from pam_service.jobs.storage import Storage
from pam_service.jobs.store import JobStore
from pam_workers.retry import retry_while_redis_is_down


def store_output(
    storage: Storage, record: JobRecord, output: Output, value: object
) -> dict[Output, int]:
    data = msgspec.json.encode(value)
    storage.put(record.id, record.file_of(output), data)
    return {output: len(data)}


def run_operation(
    record: JobRecord, store: JobStore, runtime: Runtime, note_input_bytes: Callable[[int], None]
) -> tuple[Result, dict[Output, int]]:
    """Gives the result, and the size of any file made. Callers see neither until the job ends."""
    storage = store.storage
    request = msgspec.json.decode(storage.get(record.id, REQUEST_FILE), type=JobRequest)
    inputs = [_input_named(id, record, store) for id in request.inputs] + [
        file.as_input(partial(storage.open, record.id, upload_file(index)))
        for index, file in enumerate(request.files)
    ]
    note_input_bytes(sum(file.size for file in inputs))
    operation = SERVED[record.kind]
    options = msgspec.convert(request.options, operation.options)
    may_convert = record.queue == "conversions"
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
            _input_named(id, record, store)
        raise
    return result, {operation.writes: file.size}


def _input_named(id: str, reader: JobRecord, store: JobStore) -> InputFile:
    if is_upload_id(id):
        return retry_while_redis_is_down(lambda: upload_as_input(store.uploads, id, reader.owner))
    return _bundle_of(id, reader, store)


def _bundle_of(job_id: str, reader: JobRecord, store: JobStore) -> InputFile:
    """It is read where it lies, so that erasing a job leaves no copy of its bundle."""
    job = retry_while_redis_is_down(lambda: store.records.get(job_id))
    if job is None or job.expired or job.owner != reader.owner or "bundle" not in job.outputs:
        detail = "A job that `input` names has expired or been deleted. Send its bundle as a file."
        raise ServiceError(problem_types.JOB_NOT_FOUND, detail)
    opener = partial(store.storage.open, job.id, job.file_of("bundle"))
    return InputFile(bundle_file_name(job.id), job.outputs["bundle"], opener)
