"""Keeps the running totals that bound what one upload may unpack to."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from pam_core.errors import UnreadableArchive
from pam_core.limits import MIB, Limits
from pam_core.sources.archives import Entry
from pam_core.sources.streams import chunks

# Small files compress freakishly well, and can do no harm.
_FREE_OF_RATIO = 128 * MIB

# Parsed, the three bytes of `{},` take 70, so what is packed unusually well is weighed too: by
# about the memory of each object, list or tag, of each line, and of each further value.
_USUAL_RATIO = 16
_WEIGHTS = {b"{": 160, b"[": 160, b"<": 160, b"\n": 64, b"\r": 64, b",": 32}
# What is parsed takes several times its size. A little is allowed whatever the upload's size.
_PARSING_FACTOR, _FREE_WEIGHT = 5, 64 * MIB


class Budget:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.uploaded = 0
        self._unpacked = 0
        self._entries = 0
        self._weight = 0

    @property
    def entries_left(self) -> int:
        return self.limits.max_entries - self._entries

    def add_entries(self, count: int) -> None:
        self._entries += count
        self.limits.require("max_entries", self._entries, "The upload holds too many files")

    def add_unpacked(self, size: int) -> None:
        self._unpacked += size
        limits, unpacked = self.limits, self._unpacked
        limits.require("max_unpacked_bytes", unpacked, "The upload unpacks to too many bytes")
        if unpacked > max(_FREE_OF_RATIO, self.uploaded * limits.max_expansion_ratio):
            problem = "The upload unpacks to too many times its own size"
            raise limits.exceeded("max_expansion_ratio", problem)

    def counted(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        for piece in pieces:
            self.add_unpacked(len(piece))
            if self._is_unusual:
                self._weigh(piece)
            yield piece

    def weigh_entries(self, entries: Iterable[Entry]) -> None:
        """Weigh a ZIP's entries once their sizes are added. Damage is reported on first use."""
        for entry in entries if self._is_unusual else ():
            if entry.open:
                with suppress(UnreadableArchive), entry.open() as stream:
                    for piece in chunks(stream):
                        self._weigh(piece)

    @property
    def _is_unusual(self) -> bool:
        return self._unpacked > self.uploaded * _USUAL_RATIO

    def _weigh(self, piece: bytes) -> None:
        self._weight += sum(piece.count(mark) * each for mark, each in _WEIGHTS.items())
        in_proportion = self.uploaded * self.limits.max_expansion_ratio * _PARSING_FACTOR
        if self._weight > max(_FREE_WEIGHT, in_proportion):
            what = "Unless it is sent uncompressed, the upload holds too many values for its size"
            raise self.limits.exceeded("max_expansion_ratio", what)
