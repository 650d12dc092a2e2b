"""Writes a bundle's files into a ZIP or a folder."""

import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Protocol, Self, cast

import msgspec
from isal import isal_zlib

from pam_core.errors import InvalidOption
from pam_core.sources.archives import LOOSE_COMMENT
from pam_core.sources.members import clean_path

_REGULAR_FILE = 0o100644 << 16


class BundleWriter(Protocol):
    def add(self, name: str, pieces: Iterable[bytes], size: int, *, compress: bool = True) -> None:
        """Write one file of `size` bytes. Turn `compress` off for what is compressed already."""

    def mark_loose(self) -> None:
        """Say that these documents were sent without the files that they refer to."""


class Sink(Protocol):
    def write(self, data: bytes, /) -> object: ...


def add_bytes(bundle: BundleWriter, name: str, data: bytes) -> None:
    bundle.add(name, [data], len(data))


def encode_store(store: dict[str, Any]) -> bytes:
    """Indented, since people edit this file."""
    return msgspec.json.format(msgspec.json.encode(store), indent=2) + b"\n"


class ZipBundle:
    """Never seeks, so it can write through an encryptor. The same files give the same bytes."""

    def __init__(self, sink: Sink) -> None:
        self._sink = _BufferedSink(sink)
        self._zip = zipfile.ZipFile(cast(IO[bytes], self._sink), "w")

    def add(self, name: str, pieces: Iterable[bytes], size: int, *, compress: bool = True) -> None:
        info = zipfile.ZipInfo(clean_path(name))
        # Always deflate, if only at level 0: streaming readers cannot find a stored entry's end.
        info.compress_type = zipfile.ZIP_DEFLATED
        info.external_attr = _REGULAR_FILE
        info.file_size = size
        with self._zip.open(info, "w") as entry:
            # zipfile offers no way to choose a deflater, and this one is about four times as fast.
            entry._compressor = (  # type: ignore[attr-defined]
                isal_zlib.compressobj(1, wbits=-15) if compress else zlib.compressobj(0, wbits=-15)
            )
            for piece in pieces:
                entry.write(piece)

    def mark_loose(self) -> None:
        self._zip.comment = LOOSE_COMMENT

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        # After a failure the output is thrown away, and a second error would hide the first.
        with suppress(*([Exception] if failure else [])):
            self._zip.close()
            self._sink.flush()


class _BufferedSink:
    """Joins zipfile's many small writes."""

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._pending: list[bytes] = []
        self._pending_size = 0

    def write(self, data: bytes) -> int:
        self._pending.append(data)
        self._pending_size += len(data)
        if self._pending_size >= 1 << 18:
            self.flush()
        return len(data)

    def flush(self) -> None:
        data, self._pending, self._pending_size = b"".join(self._pending), [], 0
        if data:
            self._sink.write(data)


class FolderBundle:
    def __init__(self, root: Path) -> None:
        self._root = root

    def add(self, name: str, pieces: Iterable[bytes], size: int, *, compress: bool = True) -> None:
        path = self._root / clean_path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            file.writelines(pieces)

    def mark_loose(self) -> None:
        """A folder has no place for the mark."""


@contextmanager
def write_bundle(out: Path) -> Iterator[BundleWriter]:
    """A bundle that appears at `out` only once it is whole.

    A name ending in .zip gives a ZIP, one ending in .json a lone document, any other a folder.
    """
    suffix = out.suffix.lower()
    if suffix not in (".zip", ".json") and out.exists() and (out.is_file() or any(out.iterdir())):
        raise InvalidOption(f"{out} exists and is not an empty folder. Remove it or name another.")
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".pam-", dir=out.parent) as workplace:
        draft = Path(workplace, "bundle")
        if suffix == ".zip":
            with draft.open("wb") as file, ZipBundle(file) as bundle:
                yield bundle
        else:
            draft.mkdir()
            yield FolderBundle(draft)
        _publish(_lone_document(draft) if suffix == ".json" else draft, out)


def _lone_document(folder: Path) -> Path:
    files = [path for path in folder.rglob("*") if path.is_file()]
    if len(files) != 1:
        raise InvalidOption(
            f"The result has {len(files)} files, which one .json file cannot hold. "
            "Name a .zip file or a folder as the output."
        )
    return files[0]


def _publish(draft: Path, out: Path) -> None:
    if draft.is_dir() and out.is_dir():
        # The folder may be someone's working directory, so it is filled, not replaced.
        for child in draft.iterdir():
            shutil.move(child, out)
    else:
        os.replace(draft, out)
