"""Describes a file of an upload, and the folder or archive that holds it."""

import hashlib
import pickle
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import BinaryIO, NoReturn

from pam_core.sources.streams import chunks
from pam_core.spec.normal_forms import normalised

_LITTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini"}
# Where a result is written until it is whole. That may be inside a folder that is being read.
DRAFT_PREFIX, DRAFT_NAME = ".pam-", "bundle"
_DRAFT = re.compile(rf"/{re.escape(DRAFT_PREFIX)}\w{{8}}/{DRAFT_NAME}/")


@dataclass(frozen=True, eq=False)
class Origin:
    """A folder, an archive, or the loose files of an upload. Two may share a name."""

    name: str
    depth: int = 0
    loose: bool = False
    # The folder or archive in which it was found, unless it was sent by itself.
    parent: "Origin | None" = None
    # What validating it found, if this host has written it.
    receipt: bytes | None = None

    @property
    def path(self) -> str:
        return f"{self.parent.path}/{self.name}".lstrip("/") if self.parent else self.name


@dataclass(frozen=True, eq=False, slots=True)
class Member:
    """`path` is relative to the origin. It is a label, and is never used to reach the disk."""

    path: str
    size: int
    origin: Origin
    open: Callable[[], BinaryIO]
    # Its date on disk, or that of its entry in a ZIP, which names no zone and is taken as UTC.
    modified: datetime | None = None
    known_sha256: str | None = None
    # An archive passes this on to the origin of its files.
    receipt: bytes | None = None

    def __reduce__(self) -> NoReturn:
        raise pickle.PicklingError("A file keeps its identity only if it is shared with a helper.")

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]

    @property
    def loose(self) -> bool:
        """Tell whether it was sent by itself, not in a folder or archive."""
        return self.origin.loose

    @property
    def container_name(self) -> str:
        """Name its archive or folder, or the file itself if it was sent alone."""
        return self.path if self.loose else self.origin.path or self.path.partition("/")[0]

    def read(self, size: int = -1) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def sha256(self) -> str:
        if self.known_sha256:
            return self.known_sha256
        digest = hashlib.sha256()
        with self.open() as stream:
            for chunk in chunks(stream):
                digest.update(chunk)
        return digest.hexdigest()


def clean_path(path: str) -> str:
    """Give one spelling for what Windows, macOS and archivers write in different ways."""
    path = path.encode(errors="replace").decode()
    steps = normalised("NFC", path).replace("\\", "/").split("/")
    return "/".join(step for step in steps if step not in ("", ".", ".."))


def is_litter(path: str) -> bool:
    steps = path.split("/")
    is_draft = DRAFT_PREFIX in path and _DRAFT.search(f"/{path}/")
    return bool(is_draft) or steps[-1].startswith("._") or not _LITTER.isdisjoint(steps)
