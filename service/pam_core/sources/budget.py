"""Keeps the running totals that bound what one upload may unpack to."""

from collections.abc import Iterable, Iterator

from pam_core.limits import MIB, Limits

# Small files compress freakishly well, and can do no harm.
_FREE_OF_RATIO = 128 * MIB


class Budget:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.uploaded = 0
        self._unpacked = 0
        self._entries = 0

    @property
    def entries_left(self) -> int:
        return self.limits.max_entries - self._entries

    def add_entries(self, count: int) -> None:
        self._entries += count
        if self.entries_left < 0:
            raise self.limits.exceeded("max_entries", "The upload holds too many files")

    def add_unpacked(self, size: int) -> None:
        self._unpacked += size
        if self._unpacked > self.limits.max_unpacked_bytes:
            raise self.limits.exceeded("max_unpacked_bytes", "The upload unpacks to too many bytes")
        if self._unpacked > max(_FREE_OF_RATIO, self.uploaded * self.limits.max_expansion_ratio):
            raise self.limits.exceeded(
                "max_expansion_ratio", "The upload unpacks to too many times its own size"
            )

    def counted(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        for piece in pieces:
            self.add_unpacked(len(piece))
            yield piece
