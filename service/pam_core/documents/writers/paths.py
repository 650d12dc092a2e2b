"""Writes a result to a path, as a ZIP, a folder or one file, which only its owner can read."""

import os
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from pam_core.documents.portable_names import portable_path
from pam_core.documents.writers import FileWriter, OneFileWriter
from pam_core.documents.writers.drafts import draft_beside, make_private_folder
from pam_core.documents.writers.replacing import require_replaceable
from pam_core.documents.writers.zips import ZipWriter
from pam_core.errors import InvalidOption


class FolderWriter:
    def __init__(self, root: Path, *, is_one_document: bool = False) -> None:
        self.is_one_document = is_one_document
        root.mkdir(mode=0o700)
        self._root = root
        self._folders = {root}

    def add(
        self, name: str, pieces: Iterable[bytes], size: int | None, *, compress: bool = True
    ) -> None:
        path = self._root / portable_path(name)
        if path.parent not in self._folders:
            make_private_folder(path.parent)
            self._folders.add(path.parent)
        with _create(path) as file:
            file.writelines(pieces)

    @contextmanager
    def zip(self, name: str) -> Iterator[ZipWriter]:
        with _create(self._root / portable_path(name)) as file, ZipWriter(file) as archive:
            yield archive


@contextmanager
def write_to_path(
    out: Path, check: Callable[[Path], None] = lambda result: None
) -> Iterator[FileWriter]:
    """Write files that appear at `out` only once they are whole.

    A name ending in .zip gives a ZIP, one ending in .json a lone document, any other a folder.
    `check` may refuse the result before it replaces a file.
    """
    suffix = out.suffix.lower()
    if suffix in (".zip", ".json"):
        require_replaceable(out)
    elif out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InvalidOption(f"{out} exists and is not an empty folder. Remove it or name another.")
    with draft_beside(out) as draft:
        if suffix == ".zip":
            with _create(draft) as file, ZipWriter(file) as bundle:
                yield bundle
        else:
            yield FolderWriter(draft, is_one_document=suffix == ".json")
        result = _lone_document(draft) if suffix == ".json" else draft
        if out.is_file():
            check(result)
        _publish(result, out)


@contextmanager
def write_one_file(out: Path) -> Iterator[FileWriter]:
    """Write one plain file that appears at `out` only once it is whole."""
    if out.is_dir() or out.suffix.lower() == ".zip":
        raise InvalidOption(f"The result is one plain file, so {out} cannot be a folder or a ZIP.")
    require_replaceable(out)
    with draft_beside(out) as draft:
        with _create(draft) as file:
            yield OneFileWriter(file)
        _publish(draft, out)


def _create(path: Path) -> BinaryIO:
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))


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
        return
    if out.exists():
        require_replaceable(out, draft)
        with draft.open("rb") as file:  # A power cut must leave the old file or the whole new one.
            os.fsync(file.fileno())
        _copy_permissions(out, draft)
    os.replace(draft, os.path.realpath(out))


def _copy_permissions(replaced: Path, draft: Path) -> None:
    """Nobody may read the new file who could not read the old one."""
    old = replaced.stat()
    mode = stat.S_IMODE(old.st_mode)
    with suppress(OSError):  # only root may give a file away
        os.chown(draft, old.st_uid, -1)
    try:
        os.chown(draft, -1, old.st_gid)
    except OSError:
        mode &= ~stat.S_IRWXG
    with suppress(PermissionError):  # a FAT drive has no modes
        draft.chmod(mode)
