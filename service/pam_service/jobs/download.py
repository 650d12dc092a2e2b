"""A stored result, or a file in one, on its way to a caller."""

from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from sys import maxsize
from typing import BinaryIO

from pam_service.jobs.threads import RequestThreads

# A file, a conversation or a large result comes in pieces of this size, and the last is shorter.
PIECE_BYTES = 1 << 20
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


@dataclass(frozen=True)
class Download:
    file_name: str
    media_type: str
    size: int
    version: str
    # The bytes from `start` up to, and not including, `stop`.
    read: Callable[[int, int], AsyncIterator[bytes]]


async def in_pieces(
    piece_at: Callable[[int], Awaitable[bytes]], start: int, stop: int = maxsize, first: bytes = b""
) -> AsyncIterator[bytes]:
    """Gives the bytes from `start` to `stop` or the end. `first` is a piece that is at hand."""
    while start < stop and (piece := first or await piece_at(start)):
        yield piece[: stop - start]
        start, first = start + len(piece), b""


async def read_stored(
    open_file: Callable[[], BinaryIO], threads: RequestThreads, start: int, stop: int
) -> AsyncIterator[bytes]:
    with await threads.run(open_file) as stream:
        stream.seek(start)
        for position in range(start, stop, PIECE_BYTES):
            yield await threads.run(stream.read, min(PIECE_BYTES, stop - position))
