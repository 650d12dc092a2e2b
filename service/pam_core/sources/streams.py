"""Makes file objects out of plain functions."""

import io
import os
from collections.abc import Callable, Iterator
from typing import BinaryIO

CHUNK_BYTES = 1 << 20

ReadAt = Callable[[int, int], bytes]


def chunks(stream: BinaryIO) -> Iterator[bytes]:
    while chunk := stream.read(CHUNK_BYTES):
        yield chunk


class Pipe(io.BytesIO):
    """A forward-only stream over `pull(size)`, which gives about that much, and b"" at the end.

    It extends BytesIO for the sake of its type alone: nothing is kept in it.
    """

    def __init__(self, pull: Callable[[int], bytes], close: Callable[[], None]) -> None:
        self._pull = pull
        self._close = close
        self._ahead = b""

    def read(self, size: int | None = -1, /) -> bytes:
        wanted = size if size is not None and size >= 0 else float("inf")
        pieces = [self._ahead] if self._ahead else []
        held = len(self._ahead)
        while held < wanted and (piece := self._pull(int(min(wanted - held, CHUNK_BYTES)))):
            pieces.append(piece)
            held += len(piece)
        data = b"".join(pieces)
        cut = int(min(wanted, held))
        self._ahead = data[cut:]
        return data[:cut]

    read1 = read

    def seekable(self) -> bool:
        return False

    def close(self) -> None:
        self._close()
        super().close()


class Window(io.RawIOBase):
    """A seekable view of `size` bytes from `start` of something that can be read at any offset."""

    def __init__(self, read_at: ReadAt, start: int, size: int) -> None:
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
            raise OSError(22, "Seek before the start")
        self._position = position
        return position

    def readinto(self, buffer: memoryview, /) -> int:  # type: ignore[override]
        size = min(len(buffer), self._size - self._position)
        data = self._read_at(self._start + self._position, size) if size > 0 else b""
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def open_window(read_at: ReadAt, start: int, size: int) -> BinaryIO:
    return io.BufferedReader(Window(read_at, start, size))
