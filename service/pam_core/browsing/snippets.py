"""Cuts the piece that answers a query out of a text, and tells where its words stand."""

import re
from itertools import islice

from pam_core.browsing.folding import SEPARATOR, WORD_CHARACTER, fold
from pam_core.browsing.query import Phrase

_SNIPPET_CHARACTERS = 240
_LEAD_CHARACTERS = 60
_PLACES_COMPARED = 50


class Snippets:
    def __init__(self, terms: list[list[Phrase]]) -> None:
        """Each term comes as the phrases that count for it."""
        self._patterns = [re.compile("|".join(map(_pattern, forms))) for forms in terms if forms]

    def cut(self, text: str) -> str:
        """Give one line from where the most terms stand together."""
        if len(text) <= _SNIPPET_CHARACTERS:
            return " ".join(text.split())
        place = _unfolded(text, self._best_place(fold(text)))
        start = max(0, min(place - _LEAD_CHARACTERS, len(text) - _SNIPPET_CHARACTERS))
        if start and (space := text.find(" ", start, place)) >= 0:
            start = space
        end = start + _SNIPPET_CHARACTERS
        if end < len(text) and (space := text.rfind(" ", end - _LEAD_CHARACTERS, end)) >= 0:
            end = space
        line = " ".join(text[start:end].split())
        return "…" * bool(start) + line + "…" * (end < len(text))

    def marks(self, snippet: str) -> list[list[int]]:
        folded, marks = fold(snippet), list[list[int]]()
        for first, last in sorted(m.span() for p in self._patterns for m in p.finditer(folded)):
            start = _unfolded(snippet, first)
            end = max(_unfolded(snippet, last - 1) + 1, _unfolded(snippet, last))
            if marks and start <= marks[-1][1]:
                marks[-1][1] = max(marks[-1][1], end)
            else:
                marks.append([start, end])
        return marks

    def _best_place(self, folded: str) -> int:
        places = sorted(
            (match.start(), number)
            for number, pattern in enumerate(self._patterns)
            for match in islice(pattern.finditer(folded), _PLACES_COMPARED)
        )[: 4 * _PLACES_COMPARED]
        reach = _SNIPPET_CHARACTERS - _LEAD_CHARACTERS

        def terms_from(start: int) -> int:
            return len({number for place, number in places if start <= place < start + reach})

        return max((place for place, _ in places), key=terms_from, default=0)


def _pattern(phrase: Phrase) -> str:
    phrase = tuple(map(re.escape, phrase))
    # The look back comes second, since a pattern that begins with letters is sought faster.
    first = f"{phrase[0]}(?<!{WORD_CHARACTER}{phrase[0]})"
    return f"{SEPARATOR}+".join([first, *phrase[1:]]) + f"(?!{WORD_CHARACTER})"


def _unfolded(text: str, folded_place: int) -> int:
    """Find the place in the text that became this place in its folded form."""
    if text.isascii():
        return folded_place
    low, high = 0, len(text)
    while high - low > 1:
        middle = (low + high) // 2
        if (length := len(fold(text[low:middle]))) <= folded_place:
            low, folded_place = middle, folded_place - length
        else:
            high = middle
    return low
