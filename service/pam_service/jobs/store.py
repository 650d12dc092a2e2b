"""A job's record and its files together: the steps of its life that touch both."""

from contextlib import suppress
from datetime import timedelta

import msgspec
import structlog
from msgspec.structs import replace
from structlog.contextvars import bound_contextvars

from pam_schemas import problem_types
from pam_schemas.job import Job
from pam_schemas.problem import Problem
from pam_schemas.progress import Progress
from pam_service import audit
from pam_service.jobs.callers import Caller
from pam_service.jobs.connection import connect
from pam_service.jobs.errors import (
    QuotaExceeded,
    ServiceError,
    UnreadableStoredFile,
    job_not_found,
)
from pam_service.jobs.record_store import Change, JobRecords
from pam_service.jobs.records import (
    Failure,
    JobRecord,
    Output,
    is_job_id,
    is_upload_id,
    links_of,
    now,
)
from pam_service.jobs.resumable.store import UploadStore
from pam_service.jobs.storage import open_storage
from pam_service.settings import Settings

# How often the holder of a job renews its lease and looks whether the job is still wanted.
HEARTBEAT_SECONDS = 0.3
MAX_TRIES = 3
_WORKER_LOST = Failure(
    problem_types.WORKER_LOST.code,
    f"The job's process died {MAX_TRIES} times, most often for want of memory on the worker's "
    "machine. Send less at a time, or give the operator this request id.",
)
log = structlog.get_logger()


class JobStore:
    """Methods that take a record act only if the job is still as that record shows it.

    So an attempt that was given up for dead, and was not, can change nothing.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.records = JobRecords(connect(settings), settings.lease_seconds)
        self.storage = open_storage(settings)
        self.uploads = UploadStore(settings, self.records.redis, self.storage)
        self.require_key = self.uploads.require_key

    def claim(self, job_id: str, ticket: int) -> JobRecord | None:
        def start(record: JobRecord) -> JobRecord | None:
            if (record.stage, record.ticket) != ("queued", ticket):
                return None
            return replace(
                record,
                stage="running",
                tries=record.tries + 1,
                started_at=record.started_at or now(),
                progress=Progress("starting"),
            )

        return self.records.update(job_id, start)

    def charge(self, seen: JobRecord, size: int) -> None:
        """Count an open job for `size` bytes of its caller's quota, or raise."""
        most = self.settings.max_stored_bytes
        if most and not (fits := self.records.charge(seen, size, most)):
            raise job_not_found() if fits is None else QuotaExceeded(most)

    def finish(
        self,
        seen: JobRecord,
        failure: Failure | None = None,
        outputs: dict[Output, int] | None = None,
        progress: Progress | None = None,
        valid: bool | None = None,
    ) -> None:
        """End the job. This one step publishes the outputs."""
        moment = now()
        ended = self.update(
            seen,
            lambda record: replace(
                record,
                stage="failed" if failure else "succeeded",
                failure=failure,
                outputs=outputs or {},
                valid=valid,
                progress=progress or record.progress,
                finished_at=moment,
                expires_at=moment + timedelta(seconds=self.settings.retention_seconds),
            ),
        )
        if ended:
            self.tidy(seen.id)
            seconds = round((moment - (ended.started_at or moment)).total_seconds(), 3)
            code = {"code": failure.code} if failure else {}
            log.info(f"job {ended.stage}", **ended.log_fields, **code, seconds=seconds)

    def retry(self, seen: JobRecord, last_failure: Failure = _WORKER_LOST) -> None:
        """Queue a job again whose attempt broke off, or fail it if that was its last try."""
        if seen.stage == "running" and seen.tries >= MAX_TRIES:
            self.finish(seen, last_failure)
        else:
            self.requeue(seen, tries=seen.tries)

    def requeue(self, seen: JobRecord, tries: int) -> None:
        if self.update(seen, lambda record: _queued(record, tries)):
            log.warning("job queued again", **seen.log_fields, tries=tries)
            self.tidy(seen.id)

    def hand_over(self, seen: JobRecord) -> None:
        """Leave the job to the conversion workers, so that no validation waits behind it."""
        if self.update(seen, lambda record: replace(_queued(record, 0), needs_conversion=True)):
            log.info("job handed over", **seen.log_fields)

    def remove(self, id: str, why: str = "deleted") -> bool:
        """Erase a job or an upload, in whatever stage. Whoever works on it notices and stops."""
        job = None
        try:
            if is_upload_id(id):
                if removed := self.uploads.remove_record(id):
                    audit.record(f"upload {why}", upload=audit.short_id(id))
                return removed
            if job := self.records.remove(id):
                audit.record(f"job {why}", **job.log_fields)
        finally:  # a Redis on a full disk refuses the removal until files have gone
            self.storage.erase(id)
        if job and job.stage == "queued":  # otherwise the ticket is its worker's to clear
            self.records.tickets.withdraw(job)
        return job is not None

    def erase_all(self, caller: Caller) -> tuple[int, int]:
        """Gives the numbers of jobs and uploads. Requests that are still sending fail."""
        assert caller.owner is not None
        with bound_contextvars(owner=caller.name):  # who asks may be an administrator
            upload_ids = self.uploads.of_account(caller.owner)
            # The open jobs come first, since one that is still arriving is in no owner's list yet.
            jobs = sum(map(self.remove, filter(is_job_id, self.records.open_ids(caller.owner))))
            positions = self.records.owned_by(caller.owner, before=None, most=-1)
            jobs += sum(self.remove(position.partition(".")[2]) for position in positions)
            uploads = sum(map(self.remove, upload_ids))
            audit.record("erasure finished", jobs=jobs, uploads=uploads)
        return jobs, uploads

    def tidy(self, job_id: str) -> None:
        """Erase the files that the job no longer needs. The sweeper makes up for a failure."""
        with suppress(ServiceError):
            self.erase_unneeded(self.storage.listing(job_id))

    def erase_unneeded(self, listing: dict[str, list[str]]) -> None:
        # A record is written before its files and read here after them, so no live file is lost.
        records = {record.id: record for record in self.records.get_many(list(listing))}
        for id, files in listing.items():
            if is_upload_id(id):
                needed = self.uploads.needed(id, files)
            else:
                needed = {file for file in files if id in records and records[id].needs(file)}
            if not needed and self.storage.has_key_for(id, files) is False:
                continue  # another deployment has been given the same storage
            if not needed or len(needed) < len(files):  # an empty folder goes too
                self.storage.delete(id, [file for file in files if file not in needed])

    def present(self, record: JobRecord, prefix: str = "") -> Job:
        assert record.stage != "uploading"
        return Job(
            id=record.id,
            kind=record.kind,
            status=record.stage,
            progress=record.progress,
            created_at=record.created_at,
            started_at=record.started_at,
            finished_at=record.finished_at,
            expires_at=record.expires_at,
            error=self.problem_of(record),
            links=links_of(prefix, record.id, record.kind),
            result_valid=record.valid,
        )

    def problem_of(self, record: JobRecord) -> Problem | None:
        if record.failure is None:
            return None
        detail = record.failure.detail
        if detail is None:
            try:
                stored = self.storage.get(record.id, record.file_of("problem"))
                return msgspec.json.decode(stored, type=Problem)
            except UnreadableStoredFile as error:
                detail = str(error)
        return Problem.of(record.failure.code, detail, request_id=record.request_id)

    def update(self, seen: JobRecord, change: Change) -> JobRecord | None:
        return self.records.update(
            seen.id, lambda record: change(record) if record.continues(seen) else None
        )


def _queued(record: JobRecord, tries: int) -> JobRecord:
    ticket = record.ticket + 1
    return replace(record, stage="queued", ticket=ticket, tries=tries, progress=Progress("queued"))
