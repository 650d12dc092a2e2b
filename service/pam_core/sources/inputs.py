"""Defines an operation's inputs, which are seekable files or paths on this machine."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO


@dataclass(frozen=True)
class InputFile:
    """Holds one file of an upload. `open` gives a new seekable stream each time it is called."""

    name: str
    size: int
    open: Callable[[], BinaryIO]
    # Whether its name is its path in a folder whose files were sent one by one.
    is_in_folder: bool = False
    # In hexadecimal, if the host has taken it already. It is believed.
    sha256: str | None = None
    # For a bundle that an operation on this host wrote: what `Runtime.on_receipt` was given.
    receipt: bytes | None = None

    @classmethod
    def of_bytes(cls, name: str, data: bytes) -> "InputFile":
        return cls(name, len(data), lambda: io.BytesIO(data))


@dataclass(frozen=True)
class InputFolder:
    """Files that count as one folder. Their names are their paths in it."""

    name: str
    files: list[InputFile]


@dataclass(frozen=True)
class NamedPath:
    """A file or folder that goes by another name than its own, to tell it from a namesake."""

    name: str
    path: Path


# A path may be a file or a folder.
Input = InputFile | InputFolder | NamedPath | Path
