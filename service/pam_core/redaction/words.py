"""Literal words and phrases, however they are spelled and joined.

Text and words are folded alike, to lower-case letters without accents. An automaton finds all words
in that at once, and each hit is checked in the text.
"""

import re
import unicodedata
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from pam_core.redaction.folding import FOLDED, JOINED, JOINERS
from pam_core.redaction.spans import Match, Span
from pam_core.spec.letters import ACCENT, UNSPACED, Table

_LONG = 5  # characters, from which a word is found inside others
_MAX_DFA_LETTERS = 20_000  # beyond which the fastest automaton takes too much memory
_EMPHASIS = re.compile(r"(?<![\s*~`_])(?:\s*+[*~`]|_++\s|\s++_)[\s*~`_]*+")
_UNSPACED = re.compile(f"[{UNSPACED}]")


class _Word(NamedTuple):
    breaks: frozenset[int]  # where in its folded letters a joiner may stand
    anywhere: bool
    # Joiners at its ends. A short word needs them: "C++" is not "C".
    lead: str
    trail: str
    has_emphasis: bool
    position: int  # in the list of words


class Words:
    def __init__(self, words: Iterable[str]) -> None:
        # Short words are hit by chance in most texts, and those hits are cheap to check only while
        # the text keeps its joiners, and so its offsets.
        short: dict[str, set[_Word]] = {}
        others: dict[str, set[_Word]] = {}
        self._signs: list[tuple[re.Pattern[str], int]] = []
        self.count = 0
        for position, written in enumerate(words):
            self.count += 1
            if letters := written.translate(JOINED):
                word = _describe(written, letters, position)
                group = others if word.anywhere or word.breaks else short
                group.setdefault(letters, set()).add(word)
            elif written.translate(FOLDED) and written.strip():
                # A word made of joiners alone, such as "+++", folds to nothing.
                self._signs.append((re.compile(re.escape(written.strip())), position))
        groups = ((short, FOLDED), (others, JOINED))
        self._searches = [_Search(group, table) for group, table in groups if group]

    def __bool__(self) -> bool:
        return bool(self._searches or self._signs)

    def find(self, text: str) -> list[Match]:
        spans: list[Match] = [
            (*found.span(), word) for signs, word in self._signs for found in signs.finditer(text)
        ]
        for search in self._searches:
            if hits := search.hits(text.translate(search.table), overlapping=True):
                spans += search.confirm(text, hits)
        return spans


class _Search:
    def __init__(self, words: dict[str, set[_Word]], table: Table) -> None:
        from ahocorasick_rs import AhoCorasick, Implementation

        fastest = Implementation.DFA if sum(map(len, words)) < _MAX_DFA_LETTERS else None
        automaton = AhoCorasick(list(words), implementation=fastest)
        self.table, self.hits = table, automaton.find_matches_as_indexes
        self._spellings = list(words.values())
        self._widths = Table(lambda character: chr(len(character.translate(table))))

    def confirm(self, text: str, hits: list[tuple[int, int, int]]) -> Iterator[Match]:
        widths = text.translate(self._widths).encode()
        # For each character, the length of the folded text up to and with it.
        ends = array("I", accumulate(widths)) if widths.count(1) < len(text) else None
        for index, start, end in hits:
            if ends:
                start, end = bisect_right(ends, start), bisect_right(ends, end - 1) + 1
            for word in self._spellings[index]:
                yield from ((*span, word.position) for span in _confirmed(word, text, start, end))


def _describe(written: str, letters: str, position: int) -> _Word:
    written = unicodedata.normalize("NFC", written.strip())
    inner = written.strip(JOINERS)
    lead, _, trail = written.partition(inner)
    breaks, has_emphasis = _breaks(written), bool(_EMPHASIS.search(inner))
    if _UNSPACED.search(letters):
        # Names in these scripts are written both with a space and without.
        return _Word(frozenset(range(len(letters))), True, lead, trail, has_emphasis, position)
    length = sum(1 for character in written if JOINED[ord(character)])
    return _Word(breaks, length >= _LONG, lead, trail, has_emphasis, position)


def _confirmed(word: _Word, text: str, start: int, end: int) -> Iterable[Span]:
    first = start - len(word.lead) if text.endswith(word.lead, 0, start) else start
    last = end + len(word.trail) if text.startswith(word.trail, end) else end
    if not word.anywhere and not (
        _is_border(text, first)
        and _is_border(text, last)
        and (start - first, last - end) == (len(word.lead), len(word.trail))
    ):
        return ()
    if not _breaks(text[start:end]) <= word.breaks:
        return ()
    last = _after_accents(text, last)
    if word.has_emphasis or word.lead or word.trail:
        return [(first, last)]
    return _around_emphasis(text, first, last)


def _breaks(text: str) -> frozenset[int]:
    return frozenset(accumulate(map(len, text.translate(FOLDED).split()[:-1])))


def _is_border(text: str, offset: int) -> bool:
    """Whether no run of letters goes on across this offset."""
    if offset in (0, len(text)):
        return True
    pair = text[offset - 1 : offset + 1]
    if pair.isascii():
        return not pair.isalpha() or (pair[0].islower() and pair[1].isupper())
    before = _first_visible(text, range(offset - 1, -1, -1))
    after = _first_visible(text, range(offset, len(text)))
    if not (_is_letter(before) and _is_letter(after)):
        return True
    return (before.islower() and after.isupper()) or bool(_UNSPACED.search(before + after))


def _first_visible(text: str, offsets: range) -> str:
    """A zero-width space parts words, unlike a soft hyphen or an accent."""
    characters = map(text.__getitem__, offsets)
    return next((each for each in characters if FOLDED[ord(each)] or each == "\u200b"), " ")


def _is_letter(character: str) -> bool:
    return character.isalpha() or unicodedata.category(character) in ("Mn", "Mc")


def _after_accents(text: str, end: int) -> int:
    while ACCENT.match(text, end):
        end += 1
    return end


def _around_emphasis(text: str, start: int, end: int) -> Iterator[Span]:
    """Markdown's signs come in pairs, so those inside a phrase stay."""
    for found in _EMPHASIS.finditer(text, start, end):
        yield start, found.start()
        start = found.end()
    yield start, end
