"""Stretches of a text, as offsets, and what finds them."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from typing import NamedTuple

Span = tuple[int, int]
Match = tuple[int, int, str | int]  # with its kind, or its word's position in the list of words


class Finder(NamedTuple):
    # An RE2 pattern, without which `find` finds nothing. It must also match where the text stands
    # in JSON, with `\n` and `\"` for line breaks and quotation marks.
    hint: str
    find: Callable[[str], Iterable[Span]]
    # What looks like an escape may be part of a password, so these also see the text as written.
    every_reading: bool = False


def merged(matches: Iterable[Match]) -> list[Match]:
    """Sort the matches. Overlapping ones become one, of the kind of the first and longest."""
    result: list[Match] = []
    for start, end, kind in sorted(matches, key=lambda match: (match[0], -match[1])):
        if not result or start >= result[-1][1]:
            result.append((start, end, kind))
        elif end > result[-1][1]:
            result[-1] = (result[-1][0], end, result[-1][2])
    return result


class SpanSet:
    def __init__(self, spans: Iterable[Span]) -> None:
        apart = merged((start, end, "") for start, end in spans)
        self._starts = [start for start, _, _ in apart]
        self._ends = [end for _, end, _ in apart]

    def inside(self, start: int, end: int) -> list[Span]:
        """The parts of a span that the set has."""
        parts = []
        index = bisect_right(self._ends, start)
        while index < len(self._starts) and self._starts[index] < end:
            parts.append((max(start, self._starts[index]), min(end, self._ends[index])))
            index += 1
        return parts

    def covers(self, start: int, end: int) -> bool:
        return sum(last - first for first, last in self.inside(start, end)) == end - start

    def widen(self, start: int, end: int) -> Span:
        """The span, grown so that it cuts no member of the set in two."""
        first, last = bisect_right(self._ends, start), bisect_right(self._ends, end)
        if first < len(self._starts):
            start = min(start, self._starts[first])
        if last < len(self._starts) and self._starts[last] < end:
            end = self._ends[last]
        return start, end
