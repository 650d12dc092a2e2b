"""Keeps a list of byte strings in scratch space. Each costs 16 bytes of memory."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from pam_core.sources.scratch import Scratch

_READ_AHEAD_BYTES = 1 << 14


class Spool:
    def __init__(self, scratch: Scratch) -> None:
        self.scratch = scratch
        self._starts, self._sizes = array("Q"), array("Q")
        # What was read last. Scratch space is never overwritten, so this cannot go stale.
        self._window, self._window_start = b"", 0

    @property
    def size(self) -> int:
        return sum(self._sizes)

    def __len__(self) -> int:
        return len(self._starts)

    def __iter__(self) -> Iterator[bytes]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: int) -> bytes:
        start, size = self._starts[index], self._sizes[index]
        at = start - self._window_start
        if at < 0 or at + size > len(self._window):
            is_in_order = 0 <= at <= len(self._window)
            wanted = max(size, _READ_AHEAD_BYTES) if is_in_order else size
            self._window, self._window_start, at = self.scratch.read(start, wanted), start, 0
        return self._window[at : at + size]

    def __setitem__(self, index: int, data: bytes) -> None:
        self._starts[index], self._sizes[index] = self.scratch.add([data])

    def append(self, data: bytes) -> None:
        start, size = self.scratch.add([data])
        self._starts.append(start)
        self._sizes.append(size)

    def extend(self, pieces: Sequence[bytes]) -> None:
        sizes = list(map(len, pieces))
        self._starts.extend(accumulate(sizes, initial=self.scratch.add([b"".join(pieces)]).start))
        self._starts.pop()  # the end of the last
        self._sizes.extend(sizes)

    def select(self, indexes: Iterable[int]) -> "Spool":
        """Make another list with these pieces. No bytes are copied."""
        chosen = Spool(self.scratch)
        for index in indexes:
            chosen._starts.append(self._starts[index])
            chosen._sizes.append(self._sizes[index])
        return chosen
