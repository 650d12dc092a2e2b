"""Working space for what is too large for memory. No plaintext reaches the disk."""

import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, TYPE_CHECKING, BinaryIO, NamedTuple

from pam_core.sources.streams import ReadAt, open_window

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers import CipherContext

_KEPT_IN_MEMORY = 1 << 20
_BLOCK = 16


class Span(NamedTuple):
    start: int
    size: int


class Scratch:
    """An append-only file without a name, under a key that exists only in this process."""

    def __init__(self, folder: Path | None) -> None:
        # Only now, since validating a small file needs no scratch space.
        from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

        self._folder = folder
        self._pid = os.getpid()
        key = algorithms.AES(os.urandom(32))
        self._cipher: Callable[[bytes], Cipher[modes.CTR]] = lambda at: Cipher(key, modes.CTR(at))
        self._writer = self._key_stream(0)
        # The oldest bytes are in the file, and the newest here, so a little needs no disk.
        self._file: IO[bytes] | None = None
        self._file_size = 0
        self._newest = bytearray()

    def add(self, pieces: Iterable[bytes]) -> Span:
        if os.getpid() != self._pid:
            raise RuntimeError("A forked process would reuse its parent's key stream.")
        start = self._file_size + len(self._newest)
        for piece in pieces:
            self._newest += self._writer.update(piece)
            if len(self._newest) > _KEPT_IN_MEMORY:
                self._spill()
        return Span(start, self._file_size + len(self._newest) - start)

    def read(self, start: int, size: int) -> bytes:
        return self._key_stream(start).update(self._encrypted(start, size))

    def reader(self) -> ReadAt:
        """Like `read`, but faster for many small pieces, and for one thread only."""
        context = self._key_stream(0)

        def read(start: int, size: int) -> bytes:
            block, into_block = divmod(start, _BLOCK)
            context.reset_nonce(block.to_bytes(_BLOCK))
            context.update(bytes(into_block))
            return context.update(self._encrypted(start, size))

        return read

    def open(self, span: Span) -> BinaryIO:
        return open_window(self.read, *span)

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _encrypted(self, start: int, size: int) -> bytes:
        data = os.pread(self._file.fileno(), size, start) if self._file else b""
        if len(data) < size:
            at = start + len(data) - self._file_size
            data += self._newest[at : at + size - len(data)]
        return data

    def _spill(self) -> None:
        self._file = self._file or tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        self._file.write(self._newest)
        self._file.flush()
        self._file_size += len(self._newest)
        self._newest.clear()

    def _key_stream(self, offset: int) -> "CipherContext":
        # Counter mode, because it can begin at any offset.
        block, into_block = divmod(offset, _BLOCK)
        context = self._cipher(block.to_bytes(_BLOCK)).encryptor()
        context.update(bytes(into_block))
        return context
