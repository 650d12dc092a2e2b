"""What request handlers ask of a job's bundle. Answers are JSON, ready to be sent."""

import posixpath
from collections.abc import AsyncIterator
from functools import partial

from pam_schemas.options import SearchRequest
from pam_service.jobs.download import Download, etag_of
from pam_service.jobs.helpers.messages import PIECE_BYTES
from pam_service.jobs.reading.pool import ReaderPool
from pam_service.jobs.records import JobRecord

# What a browser shows or plays and never runs. Any other file is sent as plain bytes.
SAFE_MEDIA_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".avif": "image/avif",
    ".mp3": "audio/mpeg",
    ".m4a": "audio/mp4",
    ".ogg": "audio/ogg",
    ".wav": "audio/wav",
    ".mp4": "video/mp4",
    ".webm": "video/webm",
    ".json": "application/json",
    ".txt": "text/plain",
    ".md": "text/plain",
}
ANY_BYTES = "application/octet-stream"


class BundleContents:
    def __init__(self, pool: ReaderPool, record: JobRecord) -> None:
        self._read = partial(pool.ask, record, "reading")
        self._search = partial(pool.ask, record, "searching")
        self._etag = etag_of(record)

    async def memories(self, limit: int, cursor: str | None, types: tuple[str, ...]) -> bytes:
        return await self._read("memories", limit, cursor, types)

    async def conversations(self, limit: int, cursor: str | None) -> bytes:
        return await self._read("conversations", limit, cursor)

    async def search(self, request: SearchRequest) -> bytes:
        return await self._search("search", request)

    async def transcript(self, conversation: str, through: str | None, offset: int | None) -> bytes:
        return await self._read("transcript", conversation, through, offset)

    async def digest(self, part: int) -> bytes:
        return await self._search("digest", part)  # which reads every chat too

    async def conversation(self, conversation_id: str) -> bytes | AsyncIterator[bytes]:
        """A large one comes as a stream."""
        first = await self._read("conversation", conversation_id, 0)

        async def pieces() -> AsyncIterator[bytes]:
            piece, offset = first, 0
            while piece:
                yield piece
                offset += len(piece)
                piece = await self._read("conversation", conversation_id, offset)

        return first if len(first) < PIECE_BYTES else pieces()

    async def file(self, path: str) -> Download:
        size = int(await self._read("file_size", path))

        async def read(start: int, stop: int) -> AsyncIterator[bytes]:
            for offset in range(start, stop, PIECE_BYTES):
                yield (await self._read("file", path, offset))[: stop - offset]

        media_type = SAFE_MEDIA_TYPES.get(posixpath.splitext(path)[1].lower(), ANY_BYTES)
        return Download(posixpath.basename(path), media_type, size, self._etag, read)
