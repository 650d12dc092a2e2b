"""What request handlers ask of a job's bundle. Answers are JSON, ready to be sent."""

import posixpath
from collections.abc import AsyncIterator
from functools import partial

from pam_service.jobs.download import PIECE_BYTES, Download, etag_of, in_pieces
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
        self.ask = partial(pool.ask, record)
        self._etag = etag_of(record)

    async def conversation(self, conversation_id: str) -> bytes | AsyncIterator[bytes]:
        """A large one comes as a stream."""
        piece_at = partial(self.ask, "conversation", conversation_id)
        first = await piece_at(0)
        return first if len(first) < PIECE_BYTES else in_pieces(first, piece_at)

    async def file(self, path: str) -> Download:
        size = int(await self.ask("file_size", path))

        async def read(start: int, stop: int) -> AsyncIterator[bytes]:
            for offset in range(start, stop, PIECE_BYTES):
                yield (await self.ask("file", path, offset))[: stop - offset]

        media_type = SAFE_MEDIA_TYPES.get(posixpath.splitext(path)[1].lower(), ANY_BYTES)
        return Download(posixpath.basename(path), media_type, size, self._etag, read)
