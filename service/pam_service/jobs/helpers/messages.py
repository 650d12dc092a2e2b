"""What the API process and a helper send each other over a socket."""

import pickle
import struct
from collections.abc import Callable
from typing import NamedTuple

from pam_service.settings import Settings

# Whether the bytes that follow are an answer and not a refusal, and how many they are.
HEADER = struct.Struct("!?Q")


class Assignment(NamedTuple):
    """The first message. Each later one names a method of the object that `open` gives."""

    name: str  # as `ps` shows the process
    settings: Settings
    open: Callable[[], object]
    niceness: int = 0


def framed(request: object) -> bytes:
    """Only requests are pickled. What comes back from a process that reads uploads never is."""
    data = pickle.dumps(request)
    return HEADER.pack(True, len(data)) + data
