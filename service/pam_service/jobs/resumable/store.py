"""An upload's record and its files together: the steps of its life that touch both."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

import msgspec
from msgspec.structs import replace
from redis import Redis

from pam_schemas import problem_types
from pam_service import audit
from pam_service.jobs.callers import Caller
from pam_service.jobs.errors import (
    QuotaExceeded,
    ServiceError,
    StorageFull,
    UnreadableStoredFile,
    too_many_jobs,
    upload_not_found,
)
from pam_service.jobs.key_check import require_key
from pam_service.jobs.records import is_upload_id, now
from pam_service.jobs.resumable.records import (
    METADATA_FILE,
    Piece,
    UploadMetadata,
    UploadRecord,
    UploadRecords,
    new_upload_id,
)
from pam_service.jobs.storage import Storage
from pam_service.settings import Settings

# This leaves a client the time to answer a question, and to name the upload in another job.
_AFTER_READING = timedelta(minutes=10)


class UploadStore:
    """Each change gives the upload a whole retention period more."""

    def __init__(self, settings: Settings, redis: Redis, storage: Storage) -> None:
        self.settings = settings
        self.records = UploadRecords(redis)
        self.storage = storage
        self.require_key = partial(require_key, redis, storage, settings.lease_seconds)

    def create(self, caller: Caller, length: int, metadata: UploadMetadata) -> UploadRecord:
        """The whole length counts toward the caller's quota from now on."""
        self.require_key()
        if not self.storage.has_room(length):
            raise StorageFull
        record = UploadRecord(
            id=new_upload_id(),
            owner=caller.owner,
            account=caller.account,
            length=length,
            expires_at=self._expiry(),
            is_brief=metadata.is_brief,
        )
        try:
            open_jobs, fits = self.records.add(record, self.settings.max_stored_bytes)
            if not fits:
                raise QuotaExceeded(self.settings.max_stored_bytes)
            if open_jobs > self.settings.max_open_jobs:
                raise too_many_jobs(self.settings.max_open_jobs)
            self.storage.put(record.id, METADATA_FILE, msgspec.json.encode(metadata))
        except ServiceError:
            with suppress(ServiceError):  # then it expires
                self.records.remove(record.id)
            raise
        audit.record("upload created", **record.log_fields, bytes=length)
        return record

    def find(self, upload_id: str, owner: str | None) -> UploadRecord:
        record = self.records.get(upload_id) if is_upload_id(upload_id) else None
        if record is None or record.expired or record.owner != owner:
            raise upload_not_found()
        return record

    def metadata(self, record: UploadRecord) -> UploadMetadata:
        try:
            stored = self.storage.get(record.id, METADATA_FILE)
        except UnreadableStoredFile:
            self.find(record.id, record.owner)  # it may have been erased just now
            raise
        return msgspec.json.decode(stored, type=UploadMetadata)

    def take_turn(self, seen: UploadRecord) -> UploadRecord:
        """Become the upload's one writer, at the offset that was seen."""

        def take(record: UploadRecord) -> UploadRecord:
            if record.offset != seen.offset:
                raise offset_mismatch(record)
            return replace(record, turn=record.turn + 1)

        self.require_key()
        return self._update(seen, take)

    def keep_turn(
        self, held: UploadRecord, piece: Piece | None = None, end: int = 0
    ) -> UploadRecord:
        """Raise if a later request has taken over. With a piece, publish it."""

        def keep(record: UploadRecord) -> UploadRecord:
            if record.turn != held.turn:
                raise ServiceError(
                    problem_types.UPLOAD_CONFLICT,
                    "A later request has taken this upload over. Send one piece at a time, "
                    "and ask with HEAD where to go on.",
                )
            return replace(record, last_piece=piece, offset=end) if piece else record

        return self._update(held, keep)

    def renew(self, seen: UploadRecord) -> None:
        self._update(seen, lambda record: record)

    def note_read(self, upload_id: str) -> None:
        def shorten(record: UploadRecord) -> UploadRecord:
            soon = min(record.expires_at, now() + _AFTER_READING)
            return replace(record, expires_at=soon) if record.is_brief else record

        self.records.update(upload_id, shorten)

    def needed(self, upload_id: str, files: list[str]) -> set[str]:
        record, pieces = self.records.with_pieces(upload_id)
        published = {METADATA_FILE, *(piece.file for piece in pieces)}
        return {f for f in files if record and (f in published or record.may_be_writing(f))}

    def _update(
        self, seen: UploadRecord, change: Callable[[UploadRecord], UploadRecord]
    ) -> UploadRecord:
        def renew(record: UploadRecord) -> UploadRecord:
            if record.expired:  # a sweeper may be erasing it
                raise upload_not_found()
            return replace(change(record), expires_at=self._expiry())

        if (record := self.records.update(seen.id, renew)) is None:
            raise upload_not_found()
        return record

    def _expiry(self) -> datetime:
        return now() + timedelta(seconds=self.settings.retention_seconds)


def offset_mismatch(record: UploadRecord) -> ServiceError:
    return ServiceError(
        problem_types.UPLOAD_CONFLICT,
        f"Upload-Offset must be {record.offset}, the number of bytes that have arrived. "
        "Go on from there.",
    )
