"""Files in a folder: one subfolder for each job, open to the service's user alone."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pam_service.durability import make_folder, sync_folder
from pam_service.jobs.errors import (
    StorageFull,
    StorageUnavailable,
    UnreadableStoredFile,
    is_out_of_space,
)

# Left free for a Redis that may write to the same disk; on a small disk, a twentieth of it.
_RESERVE_BYTES = 64 << 20
_BYTES_BETWEEN_CHECKS = 1 << 20
_CACHED_BYTES = 256 << 20
_BYTES_BETWEEN_EVICTIONS = 32 << 20


@contextmanager
def _on_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if is_out_of_space(error):
            raise StorageFull from error
        raise StorageUnavailable(error.strerror or type(error).__name__) from error


def _has_room(disk: os.statvfs_result, size: int) -> bool:
    reserve = min(_RESERVE_BYTES, disk.f_blocks * disk.f_frsize // 20)
    # Some network file systems give no size at all.
    return disk.f_blocks == 0 or disk.f_bavail * disk.f_frsize >= size + reserve


class FolderBackend:
    place = "folder"  # each machine may mount it under another path

    def __init__(self, root: Path) -> None:
        self._root = root
        make_folder(root)

    @_on_disk()
    def create(self, job_id: str, file: str) -> "FileSink":
        (self._root / job_id).mkdir(mode=0o700, exist_ok=True)
        return FileSink(self._root / job_id / file)

    @_on_disk()
    def open(self, job_id: str, file: str) -> "FileBlob":
        try:
            return FileBlob(self._root / job_id / file)
        except FileNotFoundError as error:
            raise UnreadableStoredFile("is missing from the storage") from error

    @_on_disk()
    def listing(self, job_id: str | None) -> dict[str, list[str]]:
        found = {}
        for name in [job_id] if job_id else os.listdir(self._root):
            # Deleted meanwhile, or not ours, like a volume's lost+found.
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                found[name] = os.listdir(self._root / name)
        return found

    @_on_disk()
    def delete(self, job_id: str, files: list[str]) -> None:
        for file in files:
            (self._root / job_id / file).unlink(missing_ok=True)
        with suppress(OSError):  # it goes with its last file
            (self._root / job_id).rmdir()

    @_on_disk()
    def has_room(self, size: int) -> bool:
        return _has_room(os.statvfs(self._root), size)

    @_on_disk()
    def check(self) -> None:
        with tempfile.TemporaryFile(dir=self._root, buffering=0) as probe:
            probe.write(b"?")
        if not self.has_room(0):
            raise StorageFull


class _PageCache:
    """Keeps one huge file from filling the kernel's cache, which slows everything down."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._until_eviction = _CACHED_BYTES

    def passed(self, size: int) -> None:
        self._until_eviction -= size
        if self._until_eviction < 0 and hasattr(os, "posix_fadvise"):
            self._until_eviction = _BYTES_BETWEEN_EVICTIONS
            os.posix_fadvise(self._descriptor, _CACHED_BYTES, 0, os.POSIX_FADV_DONTNEED)


class FileSink:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb")
        self._cache = _PageCache(self._file.fileno())
        self._unchecked_bytes = 0

    @_on_disk()
    def write(self, data: bytes) -> None:
        self._unchecked_bytes += len(data)
        if self._unchecked_bytes >= _BYTES_BETWEEN_CHECKS:
            self._unchecked_bytes = 0
            if not _has_room(os.fstatvfs(self._file.fileno()), len(data)):
                raise StorageFull
        self._file.write(data)
        self._cache.passed(len(data))

    @_on_disk()
    def commit(self) -> None:
        with self._file:
            self._file.flush()
            os.fsync(self._file.fileno())
        with suppress(FileNotFoundError):  # the job has been erased meanwhile
            sync_folder(self._path.parent)
        sync_folder(self._path.parent.parent)  # the job's folder may be new too

    def abandon(self) -> None:
        with suppress(OSError):
            self._file.close()


class FileBlob:
    def __init__(self, path: Path) -> None:
        self._file = path.open("rb", buffering=0)
        self.size = os.fstat(self._file.fileno()).st_size
        self._cache = _PageCache(self._file.fileno())

    @_on_disk()
    def read_at(self, offset: int, count: int) -> bytes:
        self._cache.passed(count)
        return os.pread(self._file.fileno(), count, offset)

    def close(self) -> None:
        self._file.close()
