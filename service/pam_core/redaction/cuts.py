"""Finds the pieces of a match that was cut, between two parts or at the end of a title."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate

from pam_core.redaction.spans import Match, merged

_NEW_SENTENCE = re.compile("[A-Z][a-z]*")
_ELLIPSIS = re.compile(r"(?:…|\.\.\.) ?$")
_KEPT_IN_TITLES = re.compile(r"[^\s*`#>]")
_TAIL = 24  # characters of a title, by which the cut is found


def across(texts: Sequence[str], find: Callable[[str], list[Match]]) -> list[list[Match]]:
    """Read the texts as one, and give each text its pieces of the matches."""
    pieces: list[list[Match]] = [[] for _ in texts]
    # A part may end inside a word or after one.
    for glue in ("", " ") if sum(map(bool, texts)) > 1 else ():
        starts = [0, *accumulate(len(text) + len(glue) for text in texts)]
        for start, end, kind in find(glue.join(texts)):
            first = bisect_right(starts, start) - 1
            for index in range(first, bisect_right(starts, end - 1)):
                text, offset = texts[index], starts[index]
                begin, stop = max(start - offset, 0), min(end - offset, len(text))
                piece = text[begin:stop]
                # A part that ends with a whole address or key does not take the next one's word.
                may_run_on = index > first and isinstance(kind, str) and not glue
                runs_on = may_run_on and _NEW_SENTENCE.fullmatch(piece)
                if piece.strip() and not (runs_on and find(glue.join(texts[first:index])[-400:])):
                    span = stop - len(piece.lstrip()), begin + len(piece.rstrip())
                    pieces[index].append((*span, kind))
    return pieces


def stump_of(title: str, whole: str, matches: list[Match]) -> list[Match]:
    """Give the end of a title, if the title was cut from `whole` inside one of its matches."""
    title = _ELLIPSIS.sub("", title)
    tail = _squeezed(title)[-_TAIL:] if matches else ""
    found = _squeezed(whole).find(tail) if tail else -1
    if found < 0 or (found and len(tail) < _TAIL):
        return []
    left, done = found + len(tail), 0  # the characters from `done` to the cut
    for start, end, kind in merged(matches):
        left -= len(_squeezed(whole[done:start]))
        if 0 < left <= len(_squeezed(whole[start:end])):
            offsets = [each.start() for each in _KEPT_IN_TITLES.finditer(title)][-left:]
            return [(offsets[0], offsets[-1] + 1, kind)]
        done = start
    return []


def _squeezed(text: str) -> str:
    return "".join(_KEPT_IN_TITLES.findall(text))
