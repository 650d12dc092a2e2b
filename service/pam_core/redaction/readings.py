"""Reads a text with its escapes undone, and maps places in that back to the original."""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property

from pam_core.redaction import rewrites
from pam_core.redaction.rewrites import Rewrite
from pam_core.redaction.spans import Span

Scan = Callable[[str], set[str]]  # gives the hints that a text holds
_HINTS = {rewrite.hint for rewrite in rewrites.ALL}
_MAX_DEPTH = 3  # of escapes within escapes, such as JSON in a JSON string


class Reading:
    """Holds the original text, or its parent's text after a rewrite."""

    is_decoded = False  # whether no escape is left to undo
    parent: "Reading | None" = None
    rewrite = rewrites.NONE

    def __init__(self, text: str, hints: set[str]) -> None:
        self.text, self.hints = text, hints

    def rewritten(self, rewrite: Rewrite, scan: Scan) -> "Reading":
        """Give the same object if the rewrite changes nothing."""
        if rewrite.hint not in self.hints:
            return self
        if (text := rewrite.pattern.sub(rewrite.decode, self.text)) == self.text:
            return self
        child = Reading(text, scan(text))
        child.parent, child.rewrite = self, rewrite
        return child

    def sources(self, start: int, end: int) -> Iterator[Span]:
        """Give a span's places in the original, without the layout inside it."""
        if not self.parent:
            yield start, end
            return
        text, (start, end) = self.parent.text, (self._origin(start)[0], self._origin(end - 1)[1])
        layout = self.rewrite.pattern.finditer(text, start, end) if self.rewrite.is_layout else ()
        for stop, resume in [*(found.span() for found in layout), (end, end)]:
            if piece := text[start:stop].lstrip():
                first = stop - len(piece)
                yield from self.parent.sources(first, first + len(piece.rstrip()))
            start = resume

    def _origin(self, offset: int) -> Span:
        """Give the span of the parent's text from which one character was made."""
        starts, ends, old_starts, old_ends = self._edits
        index = bisect_right(starts, offset) - 1
        if offset < ends[index]:
            return old_starts[index], old_ends[index]
        offset += old_ends[index] - ends[index]
        return offset, offset + 1

    @cached_property
    def _edits(self) -> tuple["array[int]", ...]:
        """Map the offsets, which is needed only for the few texts that have a match."""
        starts, ends, old_starts, old_ends = edits = tuple(array("q", [0]) for _ in range(4))
        for found in self.rewrite.pattern.finditer((self.parent or self).text):
            starts.append(found.start() - old_ends[-1] + ends[-1])
            ends.append(starts[-1] + len(self.rewrite.decode(found)))
            old_starts.append(found.start())
            old_ends.append(found.end())
        return edits


def readings_of(last: Reading, scan: Scan) -> list[Reading]:
    """Give the text and each step of decoding it. Any may be right: `\\nancy` has no escape."""
    readings = decoded = [last]
    if not last.hints.isdisjoint(_HINTS):
        for rewrite in (*rewrites.ESCAPES * _MAX_DEPTH, rewrites.VARIANTS):
            readings.append(last := last.rewritten(rewrite, scan))
        plain = last.rewritten(rewrites.TERMINAL_CODES, scan)
        decoded = [plain, last.rewritten(rewrites.CODES_AS_SPACES, scan)]
        decoded += (plain.rewritten(rewrite, scan) for rewrite in rewrites.ALTERNATIVES)
    for reading in decoded:
        reading.is_decoded = True
    return list(dict.fromkeys(readings + decoded))
