"""Holds what is too large for memory. No plaintext reaches the disk."""

import os
import tempfile
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import IO, BinaryIO, NamedTuple

from pam_core.sources.streams import open_window

_KEPT_IN_MEMORY = 1 << 20
_BLOCK = 16


class Span(NamedTuple):
    start: int
    size: int


class Scratch:
    """Appends to a file without a name, under a key that exists only in this process."""

    def __init__(self, folder: Path | None) -> None:
        # Only now, since validating a small file needs no scratch space.
        from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

        self._folder = folder
        self._pid = os.getpid()
        # Counter mode, because it can begin at any offset.
        cipher = Cipher(algorithms.AES(os.urandom(32)), modes.CTR(bytes(_BLOCK)))
        self._writer, self._reader = cipher.encryptor(), cipher.decryptor()
        self._turn = threading.Lock()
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
        block, into_block = divmod(start, _BLOCK)
        encrypted = self._encrypted(start, size)
        with self._turn:  # The MCP server reads in two threads.
            self._reader.reset_nonce(block.to_bytes(_BLOCK))
            self._reader.update(bytes(into_block))
            return self._reader.update(encrypted)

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
