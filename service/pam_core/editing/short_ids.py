"""Lets the start of an id stand for it, so that people and models need not copy it whole."""

from bisect import bisect_left
from collections.abc import Iterable

SHORTEST = 6


class ShortIds:
    def __init__(self, ids: Iterable[str]) -> None:
        self._ids = sorted(ids)

    def matches(self, start: str) -> list[str]:
        """Give the id that is meant, none, or two of several. A whole id may be of any length."""
        place = bisect_left(self._ids, start)
        found = [own for own in self._ids[place : place + 2] if own.startswith(start)]
        return [start] if start in found else found if len(start) >= SHORTEST else []

    def resolve(self, start: str) -> str | None:
        found = self.matches(start)
        return found[0] if len(found) == 1 else None

    def short(self, own: str) -> str:
        """Give eight characters or more, so that a later memory seldom begins alike."""
        starts = (own[:length] for length in range(8, len(own)))
        return next((start for start in starts if self.matches(start) == [own]), own)
