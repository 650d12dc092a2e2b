"""What is stored about a resumable upload. A change that breaks a reader needs a new `version`."""

import secrets
from collections.abc import Callable
from datetime import datetime
from typing import Literal, NamedTuple, cast

import msgspec
from msgspec import Struct
from redis import Redis
from redis.client import Pipeline

from pam_service.audit import short_id
from pam_service.jobs import quota
from pam_service.jobs.connection import reaching_redis, texts, transact
from pam_service.jobs.record_store import UPLOAD_EXPIRY, open_key
from pam_service.jobs.records import now

METADATA_FILE = "metadata"


class Piece(NamedTuple):
    """One encrypted file. It holds the bytes from `start` to the next piece's."""

    start: int
    turn: int

    @property
    def file(self) -> str:
        return f"piece-{self.start}.{self.turn}"


class UploadRecord(Struct, frozen=True, kw_only=True):
    """The one truth about an upload, with its list of pieces. In Redis, so without content."""

    version: Literal[1] = 1
    id: str
    owner: str | None
    account: str
    length: int
    offset: int = 0
    # Goes up with each request that sends bytes. Only the newest may add pieces, so a client need
    # not wait for the service to notice that its last connection is dead.
    turn: int = 0
    last_piece: Piece | None = None
    expires_at: datetime
    is_brief: bool = False

    @property
    def finished(self) -> bool:
        return self.offset == self.length

    @property
    def expired(self) -> bool:
        return self.expires_at <= now()

    @property
    def log_fields(self) -> dict[str, str]:
        return {"upload": short_id(self.id)}

    def may_be_writing(self, file: str) -> bool:
        return file.endswith(f".{self.turn}")


class UploadMetadata(Struct, frozen=True, kw_only=True):
    """What the caller said about the file. It is content, so this is an encrypted file."""

    version: Literal[1] = 1
    header: str = ""  # tus has it given back as it came
    filename: str | None = None
    is_brief: bool = False  # it is to expire soon after a job has read it


def new_upload_id() -> str:
    return f"u{secrets.token_hex(16)}"


_DECODER = msgspec.json.Decoder(UploadRecord)


class UploadRecords:
    """The records in Redis. A change, its indexes and its charge are one transaction."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    @reaching_redis()
    def get(self, upload_id: str) -> UploadRecord | None:
        data = cast(bytes | None, self._redis.get(_record_key(upload_id)))
        return _DECODER.decode(data) if data else None

    @reaching_redis()
    def with_pieces(self, upload_id: str) -> tuple[UploadRecord | None, list[Piece]]:
        """Both as of one instant, the pieces in order."""
        with self._redis.pipeline() as transaction:
            transaction.get(_record_key(upload_id))
            transaction.hgetall(_pieces_key(upload_id))
            data, turns = transaction.execute()
        pieces = sorted(Piece(int(start), int(turn)) for start, turn in turns.items())
        return _DECODER.decode(data) if data else None, pieces

    @reaching_redis()
    def add(self, record: UploadRecord, most_bytes: int) -> tuple[int, bool]:
        """Gives the account's open jobs and uploads, and whether its quota had room."""
        with self._redis.pipeline() as transaction:
            transaction.sadd(_account_key(record.account), record.id)
            _write(transaction, record, most_bytes)
            transaction.zcard(open_key(record.account))
            *_, charged, open_jobs = transaction.execute()
        return open_jobs, bool(charged)

    @reaching_redis()
    def update(
        self, upload_id: str, change: Callable[[UploadRecord], UploadRecord]
    ) -> UploadRecord | None:
        """Gives the changed record, or None if the upload is gone. `change` may raise."""

        def write(transaction: Pipeline, old: UploadRecord) -> UploadRecord:
            transaction.multi()
            return _write(transaction, change(old))

        return transact(self._redis, _record_key(upload_id), _DECODER, write)[0]

    @reaching_redis()
    def remove(self, upload_id: str) -> bool:
        return bool(transact(self._redis, _record_key(upload_id), _DECODER, _delete)[1])

    @reaching_redis()
    def of_account(self, account: str) -> list[str]:
        return texts(self._redis.smembers(_account_key(account)))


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
