"""Makes file objects out of plain functions."""

import errno
import io
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, cast

CHUNK_BYTES = 1 << 18

Opener = Callable[[], BinaryIO]
ReadAt = Callable[[int, int], bytes]


def chunks(stream: BinaryIO, limit: int = sys.maxsize) -> Iterator[bytes]:
    while limit > 0 and (chunk := stream.read(min(limit, CHUNK_BYTES))):
        limit -= len(chunk)
        yield chunk


def discard(stream: BinaryIO, size: int = sys.maxsize) -> None:
    for _ in chunks(stream, size):
        pass


def open_pipe(pull: Callable[[int], bytes], close: Callable[[], None] = lambda: None) -> BinaryIO:
    """Make a forward-only stream. `pull(size)` gives about that much, and b"" at the end."""
    return cast(BinaryIO, _Pipe(pull, close))


def open_window(
    read_at: ReadAt, start: int, size: int, close: Callable[[], None] = lambda: None
) -> BinaryIO:
    """Make a seekable stream of the `size` bytes that `read_at` gives from `start` on."""
    return io.BufferedReader(_Window(read_at, start, size, close))


def open_path(path: Path) -> BinaryIO:
    """Read by offset, so that a forked process does not move this one's position."""
    file = path.open("rb", buffering=0)

    def read_at(offset: int, size: int) -> bytes:
        return os.pread(file.fileno(), size, offset)

    return open_window(read_at, 0, os.fstat(file.fileno()).st_size, file.close)


class _Pipe(io.BufferedIOBase):
    def __init__(self, pull: Callable[[int], bytes], close: Callable[[], None]) -> None:
        self._pull = pull
        self._close = close
        self._ahead = io.BytesIO()

    def read(self, size: int | None = -1, /) -> bytes:
        left, pieces = sys.maxsize if size is None or size < 0 else size, []
        while left and (piece := self._ahead.read(left) or self._read_next(left)):
            pieces.append(piece)
            left -= len(piece)
        return b"".join(pieces)

    def _read_next(self, most: int) -> bytes:
        self._ahead = io.BytesIO(self._pull(min(most, CHUNK_BYTES)))
        return self._ahead.read(most)

    read1 = read

    def readable(self) -> bool:
        return True

    def close(self) -> None:
        self._close()
        super().close()


class _Window(io.RawIOBase):
    def __init__(self, read_at: ReadAt, start: int, size: int, close: Callable[[], None]) -> None:
        self._close = close
        self._read_at = read_at
        self._start = start
        self._size = size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError(errno.EINVAL, "Seek before the start")
        self._position = position
        return position

    def readinto(self, buffer: memoryview, /) -> int:  # type: ignore[override]
        size = min(len(buffer), self._size - self._position)
        data = self._read_at(self._start + self._position, size) if size > 0 else b""
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def readall(self) -> bytes:
        return self.read(max(self._size - self._position, 0)) or b""

    def close(self) -> None:
        self._close()
        super().close()
