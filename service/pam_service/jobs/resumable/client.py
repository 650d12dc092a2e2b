"""Everything that request handlers do with resumable uploads."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress

import structlog

from pam_core.errors import LimitExceeded
from pam_schemas import problem_types
from pam_service.jobs.callers import Caller
from pam_service.jobs.errors import ServiceError
from pam_service.jobs.resumable.records import UploadMetadata, UploadRecord
from pam_service.jobs.resumable.store import UploadStore, offset_mismatch
from pam_service.jobs.resumable.writer import CHECK_SECONDS, PieceWriter
from pam_service.jobs.threads import RequestThreads

_BATCH_BYTES = 1 << 20
log = structlog.get_logger()


class Uploads:
    """Its methods raise `ServiceError`."""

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

    async def delete(self, upload_id: str, caller: Caller) -> None:
        record = await self.get(upload_id, caller)
        await self._threads.run(self._store.remove, record.id)


def _too_long(record: UploadRecord) -> LimitExceeded:
    return LimitExceeded(
        f"The body goes past the upload's end: of its Upload-Length of {record.length:,} bytes, "
        f"{record.length - record.offset:,} were left."
    )
