"""Hands out ids that are free, and finds an id by its start."""

from bisect import bisect_left
from collections.abc import Iterable

from pam_core.spec.ids import derived_id

SHORTEST = 6


class FreeIds:
    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)

    def take(self, wishes: Iterable[str]) -> str | None:
        """Take the first wish that is free, if there is one."""
        if chosen := next((wish for wish in wishes if wish not in self._taken), None):
            self._taken.add(chosen)
        return chosen

    def claim(self, wishes: Iterable[str], *seed: object) -> str:
        """Take the first wish that is free, or else an id derived from the seed."""
        if chosen := self.take(wishes):
            return chosen
        chosen = derived_id(*seed)
        while chosen in self._taken:
            chosen = derived_id(chosen, len(self._taken))
        self._taken.add(chosen)
        return chosen


class ShortIds:
    """Lets the start of an id stand for it, so that people and models need not copy it whole."""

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
