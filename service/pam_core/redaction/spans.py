"""Works with stretches of a text, as offsets, and declares what finds them."""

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


def joined(spans: Iterable[Span]) -> list[Span]:
    """Sort the spans. Overlapping ones become one."""
    return [(start, end) for start, end, _ in merged((*span, "") for span in spans)]


def replaced(text: str, spans: list[Span], mark: str) -> str:
    """Put the mark in the place of each span. They are in order, and do not overlap."""
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return mark.join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


class SpanSet:
    def __init__(self, spans: Iterable[Span]) -> None:
        apart = joined(spans)
        self._starts = [start for start, _ in apart]
        self._ends = [end for _, end in apart]

    def inside(self, start: int, end: int) -> list[Span]:
        """Give the parts of a span that the set has."""
        parts = []
        index = bisect_right(self._ends, start)
        while index < len(self._starts) and self._starts[index] < end:
            parts.append((max(start, self._starts[index]), min(end, self._ends[index])))
            index += 1
        return parts

    def covers(self, start: int, end: int) -> bool:
        return sum(last - first for first, last in self.inside(start, end)) == end - start

    def widen(self, start: int, end: int) -> Span:
        """Grow the span, so that it cuts no member of the set in two."""
        first, last = bisect_right(self._ends, start), bisect_right(self._ends, end)
        if first < len(self._starts):
            start = min(start, self._starts[first])
        if last < len(self._starts) and self._starts[last] < end:
            end = self._ends[last]
        return start, end
