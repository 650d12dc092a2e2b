"""The stored file: a version, a key id, then C2SP chunked encryption (Cobblestone-256).

A file's name is its encryption context, so one file cannot be passed off as another.
`cryptography` writes the format. Its decryptor cannot seek, as ZIP files and ranges need to,
so the reader is here.
"""

import errno
import hmac
import io
from typing import TYPE_CHECKING, Self

from cryptography.cobblestone import Cobblestone256Encryptor
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA512
from cryptography.hazmat.primitives.kdf.hkdf import HKDFExpand

from pam_service.jobs.errors import UnreadableStoredFile
from pam_service.jobs.storage.backend import Blob, Sink
from pam_service.jobs.storage.keys import KEY_ID_BYTES, Keyring

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

MAGIC = b"PAMENC\x00\x01"  # the last byte is the version
CHUNK_BYTES = 16 * 1024
_SEALED_BYTES = CHUNK_BYTES + 16
_SALT_AT = len(MAGIC) + KEY_ID_BYTES
_COMMITMENT_AT = _SALT_AT + 24
_CHUNKS_AT = _COMMITMENT_AT + 32
_KEY_INFO = b"c2sp.org/chunked-encryption@v1+AEAD_AES_256_GCM\x00"
# Enough to make the cost of a system call small, and little enough to stay in the CPU's cache.
_CHUNKS_PER_READ = 16
_DAMAGED = "is damaged or incomplete"


class EncryptingWriter:
    """As a context manager it commits, or after an exception abandons."""

    def __init__(self, sink: Sink, keyring: Keyring, name: str) -> None:
        self.size = 0
        self._sink = sink
        self._encryptor = Cobblestone256Encryptor(keyring.key(keyring.current_id), name.encode())
        sink.write(MAGIC + keyring.current_id)

    def write(self, data: bytes | bytearray | memoryview, /) -> int:
        if sealed := self._encryptor.update(data):
            self._sink.write(sealed)
        self.size += len(data)
        return len(data)

    def commit(self) -> None:
        self._sink.write(self._encryptor.finalize())
        self._sink.commit()

    def abandon(self) -> None:
        self._sink.abandon()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type is None:
            self.commit()
        else:
            self.abandon()


class DecryptingReader(io.RawIOBase):
    """Gives no byte that has not been authenticated. Closing it closes the blob."""

    def __init__(self, blob: Blob, keyring: Keyring, name: str) -> None:
        self._blob = blob
        self._position = 0
        try:
            self._read_header(keyring, name)
            self._size = self._prove_size()
        except BaseException:
            self.close()
            raise

    def _read_header(self, keyring: Keyring, name: str) -> None:
        header = bytes(self._blob.read_at(0, _CHUNKS_AT))
        if len(header) < _CHUNKS_AT:
            raise UnreadableStoredFile(_DAMAGED)
        if not header.startswith(MAGIC):
            raise UnreadableStoredFile("is not in a format that this version of the service reads")
        info = _KEY_INFO + header[_SALT_AT:_COMMITMENT_AT] + name.encode()
        key = keyring.key(header[len(MAGIC) : _SALT_AT])
        derived = HKDFExpand(SHA512(), 32 + 12 + 32, info).derive(key)
        if not hmac.compare_digest(derived[44:], header[_COMMITMENT_AT:]):
            raise UnreadableStoredFile(_DAMAGED)
        self._cipher = AESGCM(derived[:32])
        self._base_nonce = int.from_bytes(derived[32:44])

    def _prove_size(self) -> int:
        """Only the last chunk is short, so a file cut anywhere fails to decrypt it."""
        full_chunks, rest = divmod(self._blob.size - _CHUNKS_AT, _SEALED_BYTES)
        if rest < _SEALED_BYTES - CHUNK_BYTES:
            raise UnreadableStoredFile(_DAMAGED)
        last = bytearray(rest - (_SEALED_BYTES - CHUNK_BYTES))
        self._decrypt(full_chunks, 1, memoryview(last))
        return full_chunks * CHUNK_BYTES + len(last)

    def _decrypt(self, first: int, count: int, target: memoryview) -> None:
        """Fill `target`, which has the size of these chunks' plaintext."""
        offset = _CHUNKS_AT + first * _SEALED_BYTES
        sealed = memoryview(self._blob.read_at(offset, count * _SEALED_BYTES))
        try:
            for n in range(count):
                self._cipher.decrypt_into(
                    (self._base_nonce ^ (first + n)).to_bytes(12),
                    sealed[n * _SEALED_BYTES : (n + 1) * _SEALED_BYTES],
                    None,
                    target[n * CHUNK_BYTES : (n + 1) * CHUNK_BYTES],
                )
        except (InvalidTag, ValueError) as error:
            raise UnreadableStoredFile(_DAMAGED) from error

    def readinto(self, buffer: "WriteableBuffer", /) -> int:
        target = memoryview(buffer).cast("B")
        wanted = min(len(target), self._size - self._position)
        if wanted <= 0:
            return 0
        first, skip = divmod(self._position, CHUNK_BYTES)
        if skip == 0 and wanted >= CHUNK_BYTES:
            count = min(wanted // CHUNK_BYTES, _CHUNKS_PER_READ)
            given = count * CHUNK_BYTES
            self._decrypt(first, count, target[:given])
        else:  # part of one chunk, after which reads fall on chunk borders again
            chunk = memoryview(bytearray(min(CHUNK_BYTES, self._size - first * CHUNK_BYTES)))
            self._decrypt(first, 1, chunk)
            given = min(wanted, len(chunk) - skip)
            target[:given] = chunk[skip : skip + given]
        self._position += given
        return given

    def readall(self) -> bytes:
        # A buffered reader of a known size fills its result in place, with no second copy.
        buffered = io.BufferedReader(self)
        try:
            return buffered.read(max(0, self._size - self._position))
        finally:
            buffered.detach()

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        origin = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}[whence]
        if origin + offset < 0:
            raise OSError(errno.EINVAL, "Cannot seek before the start of the file")
        self._position = origin + offset
        return self._position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        if not self.closed:
            self._blob.close()
        super().close()
