"""What an operation is given: files that can be opened and sought in, or paths on this machine."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO


@dataclass(frozen=True)
class InputFile:
    """One file of an upload. `open` gives a new seekable stream each time it is called."""

    name: str
    size: int
    open: Callable[[], BinaryIO]

    @classmethod
    def of_bytes(cls, name: str, data: bytes) -> "InputFile":
        return cls(name, len(data), lambda: io.BytesIO(data))


# A path may be a file or a folder.
Input = InputFile | Path
