"""Working space for what is too large for memory. No plaintext reaches the disk."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO, NamedTuple

from cryptography.hazmat.primitives.ciphers import Cipher, CipherContext, algorithms, modes

from pam_core.sources.streams import open_window

_KEPT_IN_MEMORY = 1 << 20
_BLOCK = 16


class Span(NamedTuple):
    start: int
    size: int


class Scratch:
    """An append-only file without a name, under a key that exists only in this process."""

    def __init__(self, folder: Path | None) -> None:
        where = str(folder) if folder else None
        self._file = tempfile.SpooledTemporaryFile(_KEPT_IN_MEMORY, dir=where)  # noqa: SIM115
        self._key = algorithms.AES(os.urandom(32))
        self._writer = self._key_stream(0)
        self._size = 0

    def add(self, pieces: Iterable[bytes]) -> Span:
        start = self._size
        for piece in pieces:
            self._file.seek(self._size)
            self._file.write(self._writer.update(piece))
            self._size += len(piece)
        return Span(start, self._size - start)

    def read(self, start: int, size: int) -> bytes:
        self._file.seek(start)
        return self._key_stream(start).update(self._file.read(size))

    def open(self, span: Span) -> BinaryIO:
        return open_window(self.read, *span)

    def close(self) -> None:
        self._file.close()

    def _key_stream(self, offset: int) -> CipherContext:
        # Counter mode, because it can begin at any offset.
        block, into_block = divmod(offset, _BLOCK)
        context = Cipher(self._key, modes.CTR(block.to_bytes(_BLOCK))).encryptor()
        context.update(bytes(into_block))
        return context
