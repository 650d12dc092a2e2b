"""Takes handlers' requests on resumable uploads, and stores their bodies as encrypted pieces."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator
from contextlib import suppress

import structlog

from pam_core.errors import LimitExceeded
from pam_schemas import problem_types
from pam_service.jobs.callers import Caller
from pam_service.jobs.errors import QueueUnavailable, ServiceError, UnreadableStoredFile
from pam_service.jobs.resumable.records import Piece, UploadMetadata, UploadRecord
from pam_service.jobs.resumable.store import UploadStore, offset_mismatch
from pam_service.jobs.storage.encryption import EncryptingWriter
from pam_service.jobs.threads import RequestThreads

_BATCH_BYTES = 1 << 20
# A shorter last piece is written again with what follows. So the number of pieces is bounded by
# the upload's length, however little each request brings.
SMALLEST_PIECE_BYTES = 256 << 10
# A long body is published in pieces of about this size, which is the most that a crash loses.
LARGEST_PIECE_BYTES = 32 << 20
CHECK_SECONDS = 0.5
log = structlog.get_logger()


class Uploads:
    """Serves the handlers of resumable uploads. Its methods raise `ServiceError`."""

    def __init__(self, store: UploadStore, threads: RequestThreads) -> None:
        self._store = store
        self._threads = threads

    async def create(self, caller: Caller, length: int, metadata: UploadMetadata) -> UploadRecord:
        return await self._threads.run(self._store.create, caller, length, metadata)

    async def get(self, upload_id: str, caller: Caller) -> UploadRecord:
        return await asyncio.to_thread(self._store.find, upload_id, caller.owner)

    async def metadata(self, record: UploadRecord) -> UploadMetadata:
        return await self._threads.run(self._store.metadata, record)

    async def require_finished(self, upload_id: str, caller: Caller) -> None:
        record = await self.get(upload_id, caller)
        if not record.finished:
            raise ServiceError(
                problem_types.UPLOAD_NOT_FINISHED,
                f"Of the upload's {record.length:,} bytes, {record.offset:,} have arrived. "
                "Send the rest with PATCH.",
            )
        if record.is_brief:  # it must outlast the job that now names it
            await asyncio.to_thread(self._store.renew, record)

    async def append(
        self, seen: UploadRecord, offset: int, body: AsyncIterator[bytes], declared_size: int
    ) -> UploadRecord:
        """If the body breaks off, what has arrived of it is kept."""
        if offset != seen.offset:
            raise offset_mismatch(seen)
        room = seen.length - offset
        if declared_size > room:
            raise _too_long(seen)
        # Only a request with bytes takes the turn from one that may still be running.
        if (first := await anext(body, None)) is None:
            return seen
        if len(first) > room:
            raise _too_long(seen)
        writer = PieceWriter(self._store, await asyncio.to_thread(self._store.take_turn, seen))
        batch, size, due = bytearray(first), len(first), time.monotonic() + CHECK_SECONDS

        def close() -> None:
            if batch and size <= room:
                writer.write(batch)
            writer.close(keep=size <= room)

        try:
            async for chunk in body:
                if (size := size + len(chunk)) > room:
                    raise _too_long(seen)
                batch += chunk
                if len(batch) >= _BATCH_BYTES or time.monotonic() >= due:
                    full, batch = batch, bytearray()
                    await self._threads.run(writer.write, full)
                    due = time.monotonic() + CHECK_SECONDS
        except BaseException:
            with suppress(ServiceError):  # the first failure is the one to tell
                await asyncio.shield(self._threads.run(close))
            raise
        await asyncio.shield(self._threads.run(close))
        if writer.record.finished:
            log.info("upload finished", **seen.log_fields)
        return writer.record


class PieceWriter:
    """Turns one body into pieces. Its methods block, and after a failure only `close` works."""

    def __init__(self, store: UploadStore, held: UploadRecord) -> None:
        self.record = held
        self._store = store
        self._piece = Piece(held.offset, held.turn)
        self._file: EncryptingWriter | None = None
        self._replaced: Piece | None = None
        self._next_check = time.monotonic() + CHECK_SECONDS
        # A cancelled request closes the writer while a thread may still be about to write.
        self._lock = threading.Lock()
        self._closed = False

    def write(self, data: bytes | bytearray) -> None:
        with self._lock:
            if self._closed:
                return
            try:
                self._check_turn()
                if self._file and self._file.size >= LARGEST_PIECE_BYTES:
                    self._publish(self._file)
                (self._file or self._begin_piece()).write(data)
            except BaseException:
                self._discard()
                raise

    def close(self, *, keep: bool) -> None:
        with self._lock:
            self._closed = True
            try:
                if self._file and keep:
                    self._publish(self._file)
            finally:
                self._discard()

    def _check_turn(self) -> None:
        """Stops a writer whose upload was erased or taken over, and keeps a slow one's alive."""
        if time.monotonic() >= self._next_check:
            with suppress(QueueUnavailable):  # Redis may be back by the end of the piece
                self.record = self._store.keep_turn(self.record)
            self._next_check = time.monotonic() + CHECK_SECONDS

    def _begin_piece(self) -> EncryptingWriter:
        record, storage = self.record, self._store.storage
        last, carried = record.last_piece, b""
        self._replaced = None
        if last and record.offset - last.start < SMALLEST_PIECE_BYTES:
            self._replaced = last
            try:
                carried = storage.get(record.id, last.file)
            except UnreadableStoredFile:
                self._store.keep_turn(record)  # a later request may have replaced it
                raise
        self._piece = Piece(record.offset - len(carried), record.turn)
        self._file = storage.create(record.id, self._piece.file)
        self._file.write(carried)
        return self._file

    def _publish(self, file: EncryptingWriter) -> None:
        try:
            file.commit()
        except ServiceError:
            self._store.keep_turn(self.record)  # a sweeper may have taken the file for that reason
            raise
        try:
            end = self._piece.start + file.size
            self.record = self._store.keep_turn(self.record, self._piece, end)
        except QueueUnavailable:
            self._file = None  # Redis may have taken the piece, so it is for the sweeper to judge
            raise
        self._file = None
        if self._replaced:
            self._delete(self._replaced)

    def _discard(self) -> None:
        if self._file:
            self._file.abandon()
            self._file = None
            self._delete(self._piece)

    def _delete(self, piece: Piece) -> None:
        with suppress(ServiceError):  # the sweeper makes up for it
            self._store.storage.delete(self.record.id, [piece.file])


def _too_long(record: UploadRecord) -> LimitExceeded:
    return LimitExceeded(
        f"The body goes past the upload's end: of its Upload-Length of {record.length:,} bytes, "
        f"{record.length - record.offset:,} were left."
    )
