"""A stored result, or a file in one, on its way to a caller."""

from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from typing import BinaryIO

from pam_service.jobs.records import JobRecord
from pam_service.jobs.threads import RequestThreads

# A file, a conversation or a large result comes in pieces of this size, and the last is shorter.
PIECE_BYTES = 1 << 20


@dataclass(frozen=True)
class Download:
    file_name: str
    media_type: str
    size: int
    etag: str
    # The bytes from `start` up to, and not including, `stop`.
    read: Callable[[int, int], AsyncIterator[bytes]]


def etag_of(record: JobRecord) -> str:
    return f'"{record.id}-{record.ticket}"'


async def read_stored(
    open_file: Callable[[], BinaryIO], threads: RequestThreads, start: int, stop: int
) -> AsyncIterator[bytes]:
    with await threads.run(open_file) as stream:
        stream.seek(start)
        for position in range(start, stop, PIECE_BYTES):
            count = min(PIECE_BYTES, stop - position)
            yield await threads.run(stream.read, count)


async def in_pieces(
    piece: bytes, piece_at: Callable[[int], Awaitable[bytes]]
) -> AsyncIterator[bytes]:
    """Gives the first piece, and then the piece at each further offset."""
    offset = 0
    while piece:
        yield piece
        offset += len(piece)
        piece = await piece_at(offset)
