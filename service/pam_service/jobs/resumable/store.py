"""Keeps uploads' records in Redis. A change, its indexes and its charge are one transaction."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import cast

import msgspec
from msgspec.structs import replace
from redis import Redis
from redis.client import Pipeline

from pam_schemas import problem_types
from pam_service import audit
from pam_service.jobs import quota
from pam_service.jobs.callers import Caller
from pam_service.jobs.connection import reaching_redis, texts, transact
from pam_service.jobs.errors import (
    QuotaExceeded,
    ServiceError,
    StorageFull,
    UnreadableStoredFile,
    too_many_jobs,
    upload_not_found,
)
from pam_service.jobs.key_check import require_key
from pam_service.jobs.record_store import UPLOAD_EXPIRY, open_key
from pam_service.jobs.records import is_upload_id, new_job_id, now
from pam_service.jobs.resumable.records import METADATA_FILE, Piece, UploadMetadata, UploadRecord
from pam_service.jobs.storage import Storage
from pam_service.settings import Settings

# This leaves a client the time to answer a question, and to name the upload in another job.
_AFTER_READING = timedelta(minutes=10)
_DECODER = msgspec.json.Decoder(UploadRecord)


class UploadStore:
    """Each change gives the upload a whole retention period more."""

    def __init__(self, settings: Settings, redis: Redis, storage: Storage) -> None:
        self.settings = settings
        self.storage = storage
        self.require_key = partial(require_key, redis, storage, settings.lease_seconds)
        self._redis = redis

    def create(self, caller: Caller, length: int, metadata: UploadMetadata) -> UploadRecord:
        """The whole length counts toward the caller's quota from now on."""
        self.require_key()
        if not self.storage.has_room(length):
            raise StorageFull
        record = UploadRecord(
            id=f"u{new_job_id()}",
            owner=caller.owner,
            account=caller.account,
            length=length,
            expires_at=self._expiry(),
            is_brief=metadata.is_brief,
        )
        try:
            with reaching_redis(), self._redis.pipeline() as transaction:
                transaction.sadd(_account_key(record.account), record.id)
                _write(transaction, record, self.settings.max_stored_bytes)
                transaction.zcard(open_key(record.account))
                *_, fits, open_jobs = transaction.execute()
            if not fits:
                raise QuotaExceeded(self.settings.max_stored_bytes)
            if open_jobs > self.settings.max_open_jobs:
                raise too_many_jobs(self.settings.max_open_jobs)
            self.storage.put(record.id, METADATA_FILE, msgspec.json.encode(metadata))
        except ServiceError:
            with suppress(ServiceError):  # then it expires
                self.remove_record(record.id)
            raise
        audit.record("upload created", **record.log_fields, bytes=length)
        return record

    @reaching_redis()
    def find(self, upload_id: str, owner: str | None) -> UploadRecord:
        data = is_upload_id(upload_id) and self._redis.get(_record_key(upload_id))
        record = _DECODER.decode(cast(bytes, data)) if data else None
        if record is None or record.expired or record.owner != owner:
            raise upload_not_found()
        return record

    @reaching_redis()
    def with_pieces(self, upload_id: str) -> tuple[UploadRecord | None, list[Piece]]:
        """Read both at one instant, and give the pieces in order."""
        with self._redis.pipeline() as transaction:
            transaction.get(_record_key(upload_id))
            transaction.hgetall(_pieces_key(upload_id))
            data, turns = transaction.execute()
        pieces = sorted(Piece(int(start), int(turn)) for start, turn in turns.items())
        return _DECODER.decode(data) if data else None, pieces

    @reaching_redis()
    def of_account(self, account: str) -> list[str]:
        return texts(self._redis.smembers(_account_key(account)))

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

    @reaching_redis()
    def note_read(self, upload_id: str) -> None:
        def shorten(transaction: Pipeline, record: UploadRecord) -> None:
            if record.is_brief:
                transaction.multi()
                soon = min(record.expires_at, now() + _AFTER_READING)
                _write(transaction, replace(record, expires_at=soon))

        transact(self._redis, _record_key(upload_id), _DECODER, shorten)

    def needed(self, upload_id: str, files: list[str]) -> set[str]:
        """The newest request may still be writing a piece that it has not published."""
        record, pieces = self.with_pieces(upload_id)
        published = {METADATA_FILE, *(piece.file for piece in pieces)}
        return {f for f in files if record and (f in published or f.endswith(f".{record.turn}"))}

    @reaching_redis()
    def remove_record(self, upload_id: str) -> bool:
        return bool(transact(self._redis, _record_key(upload_id), _DECODER, _delete)[1])

    @reaching_redis()
    def _update(
        self, seen: UploadRecord, change: Callable[[UploadRecord], UploadRecord]
    ) -> UploadRecord:
        def renew(transaction: Pipeline, record: UploadRecord) -> UploadRecord:
            if record.expired:  # a sweeper may be erasing it
                raise upload_not_found()
            transaction.multi()
            return _write(transaction, replace(change(record), expires_at=self._expiry()))

        if (record := transact(self._redis, _record_key(seen.id), _DECODER, renew)[0]) is None:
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


def _write(transaction: Pipeline, record: UploadRecord, most_bytes: int = 0) -> UploadRecord:
    transaction.set(_record_key(record.id), msgspec.json.encode(record))
    transaction.zadd(UPLOAD_EXPIRY, {record.id: record.expires_at.timestamp()})
    if piece := record.last_piece:
        transaction.hset(_pieces_key(record.id), str(piece.start), str(piece.turn))
    if record.finished:
        transaction.zrem(open_key(record.account), record.id)
    else:
        transaction.zadd(open_key(record.account), {record.id: 0})
    quota.charge(transaction, record.account, record.id, record.length, most_bytes)
    return record


def _delete(transaction: Pipeline, record: UploadRecord) -> None:
    transaction.multi()
    transaction.delete(_record_key(record.id), _pieces_key(record.id))
    transaction.zrem(UPLOAD_EXPIRY, record.id)
    transaction.zrem(open_key(record.account), record.id)
    transaction.srem(_account_key(record.account), record.id)
    quota.release(transaction, record.account, record.id)


def _record_key(upload_id: str) -> str:
    return f"pam:upload:{upload_id}"


def _pieces_key(upload_id: str) -> str:
    return f"pam:pieces:{upload_id}"


def _account_key(account: str) -> str:
    return f"pam:uploads:{account}"
