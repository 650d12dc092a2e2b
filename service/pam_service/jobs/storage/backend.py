"""Defines what a folder or a bucket must offer. It only ever sees ciphertext."""

from typing import Protocol


class Blob(Protocol):
    size: int

    def read_at(self, offset: int, count: int) -> bytes | memoryview:
        """Short only at the end of the file."""

    def close(self) -> None: ...


class Sink(Protocol):
    def write(self, data: bytes) -> None: ...

    def commit(self) -> None:
        """When this returns, the file and its name outlast a power cut."""

    def abandon(self) -> None:
        """Stop writing. What was written may stay until it is deleted."""


class Backend(Protocol):
    place: str  # the same in all processes that share the files

    def create(self, job_id: str, file: str) -> Sink: ...

    def open(self, job_id: str, file: str) -> Blob: ...

    def listing(self, job_id: str | None) -> dict[str, list[str]]:
        """File names by job, half-written ones included."""

    def delete(self, job_id: str, files: list[str]) -> None: ...

    def has_room(self, size: int) -> bool: ...

    def check(self) -> None:
        """Raise unless files can be stored, read and erased."""
