"""Finds literal words and phrases, however they are spelled and joined.

Text and words are folded alike, to lower-case letters without accents. An automaton finds the start
of every word in that at once, and each hit is checked in the text.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, combinations
from typing import NamedTuple

from pam_core.redaction.spans import Match, Span
from pam_core.spec.letters import ACCENT, UNSPACED, Table, plain_letters

_Folding = Callable[[str], bytes]

_COMMAS = ",，、،"
_JOINERS = "-_.+*~`\u2212\u30fb\xb7" + _COMMAS
_LONG = 5  # characters, from which a word is found inside others
_UNMISTAKABLE = 20  # folded bytes, from which joiners may stand anywhere in a phrase
_INDEXED = 12  # bytes of a phrase that the automaton holds, since each costs it about 50
_MAX_DFA_BYTES = 20_000  # beyond which the fastest automaton takes too much memory
_ANY_BREAK = -1
_MOST_PARTS = 8
_EMPHASIS = re.compile(r"(?<![\s*~`_])(?:\s*+[*~`]|_++\s|\s++_)[\s*~`_]*+")
_COMMA = re.compile(f"[{_COMMAS}]")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_BEYOND_ASCII = re.compile("[^\0-\x7f][^A-Za-z]*")


def _fold(character: str) -> str:
    """Fold a character, with a space for whatever may join the parts of a phrase."""
    return "".join(
        " " if part.isspace() or part in _JOINERS or unicodedata.category(part) == "Pd" else part
        for part in plain_letters(character)
    )


_SPACED = Table(_fold)
_SPACED_BYTES = bytes(ord(_fold(chr(code))) for code in range(128)) + bytes(range(128, 256))


def _spaced(text: str) -> bytes:
    """Fold a text. ASCII, which is most of any export, is far faster to fold as bytes."""
    if not text.isascii():
        text = _BEYOND_ASCII.sub(lambda found: found[0].translate(_SPACED), text)
    return text.encode().translate(_SPACED_BYTES)


def _joined(text: str) -> bytes:
    return _spaced(text).translate(None, b" ")


def _literal(text: str) -> bytes:
    return text.encode(errors="replace")


class _Word(NamedTuple):
    position: int  # in the list of words
    breaks: int = _ANY_BREAK  # a bit for each folded byte before which a joiner may stand
    anywhere: bool = True
    allows_commas: bool = True
    has_emphasis: bool = True
    # Joiners at its ends. A short word needs them: "C++" is not "C".
    lead: str = ""
    trail: str = ""


class Words:
    def __init__(self, words: Iterable[str], mark: str = "") -> None:
        """With a `mark`, a phrase is also found where that has replaced some of its words."""
        self.has_phrases = False
        groups: dict[_Folding, dict[bytes, list[_Word]]] = {}
        forms = ((n, form) for n, each in enumerate(words) for form in _forms(each.strip(), mark))
        for position, written in forms:
            if letters := _joined(written):
                word = _describe(written, letters, position)
                self.has_phrases |= bool(word.breaks)
                # In a text without its joiners, a short word would be hit by chance far more often.
                folding = _joined if word.anywhere or word.breaks else _spaced
            elif _spaced(written):  # A word of joiners alone, such as "+++", folds to nothing.
                folding, letters, word = _literal, _literal(written), _Word(position)
            else:
                continue
            groups.setdefault(folding, {}).setdefault(letters, []).append(word)
        self._searches = {folding: _Search(group) for folding, group in groups.items()}

    def __bool__(self) -> bool:
        return bool(self._searches)

    def find(self, text: str) -> Iterator[Match]:
        spaced = _spaced(text) if self else b""
        for fold, search in self._searches.items():
            folded = spaced.translate(None, b" ") if fold is _joined else spaced
            if not (hits := list(search.hits(_literal(text) if fold is _literal else folded))):
                continue
            origins = _origins(text, fold, {at for hit in hits for at in hit[:2]})
            for first, last, words in hits:
                for word in words:
                    spans = _confirmed(word, text, origins[first], origins[last] + 1)
                    yield from ((*span, word.position) for span in spans)


def _forms(phrase: str, mark: str) -> Iterator[str]:
    yield phrase
    parts = phrase.split() if mark else []
    for start, end in combinations(range(len(parts) + 1) if len(parts) <= _MOST_PARTS else (), 2):
        if end - start < len(parts):
            yield " ".join([*parts[:start], mark, *parts[end:]])


class _Search:
    def __init__(self, words: dict[bytes, list[_Word]]) -> None:
        from ahocorasick_rs import BytesAhoCorasick, Implementation

        self._words, self._sorted = words, sorted(words)
        # Each word links to the longest other one that it begins with.
        self._shorter: dict[bytes, bytes] = {}
        longest: dict[bytes, int] = {}
        for shorter, letters in zip([b"", *self._sorted], self._sorted, strict=False):
            while not letters.startswith(shorter):
                shorter = self._shorter.get(shorter, b"")
            if shorter:
                self._shorter[letters] = shorter
            longest[letters[:_INDEXED]] = max(len(letters), longest.get(letters[:_INDEXED], 0))
        self._longest = list(longest.values())
        fastest = Implementation.DFA if sum(map(len, longest)) < _MAX_DFA_BYTES else None
        self._automaton = BytesAhoCorasick(longest, implementation=fastest)

    def hits(self, folded: bytes) -> Iterator[tuple[int, int, list[_Word]]]:
        """Give the first and last byte of each hit, and the words that have those letters."""
        ends: dict[bytes, int] = {}
        for index, at, end in self._automaton.find_matches_as_indexes(folded, overlapping=True):
            if end - at < _INDEXED:
                yield at, end - 1, self._words[folded[at:end]]
                continue
            ahead = folded[at : at + self._longest[index]]
            letters = self._sorted[bisect_right(self._sorted, ahead) - 1]
            while len(letters) >= _INDEXED:
                # A phrase that repeats itself would be checked again at every step.
                if ends.get(letters, 0) <= at and ahead.startswith(letters):
                    ends[letters] = at + len(letters)
                    yield at, ends[letters] - 1, self._words[letters]
                letters = self._shorter.get(letters, b"")


def _origins(text: str, fold: _Folding, offsets: set[int]) -> dict[int, int]:
    """Find the character that each folded byte came from, by folding ever shorter stretches."""
    origins, position, done = {}, 0, 0
    for at in sorted(offsets):
        step = max(at - done, 1)
        while step:
            if (end := done + len(fold(text[position : position + step]))) <= at:
                position, done, step = position + step, end, max(min(step, at - end), 1)
            else:
                step //= 2
        origins[at] = position
    return origins


def _describe(written: str, letters: bytes, position: int) -> _Word:
    written = unicodedata.normalize("NFC", written)
    inner = written.strip(_JOINERS)
    lead = written[: len(written) - len(written.lstrip(_JOINERS))]
    trail = written[len(lead) + len(inner) :]
    has_emphasis = any(sign in inner for sign in "*~`_") and bool(_EMPHASIS.search(inner))
    word = _Word(position, has_emphasis=has_emphasis, lead=lead, trail=trail)
    if len(letters) >= _UNMISTAKABLE:
        return word
    breaks = _breaks(written)
    # "Mary Ann" spares the list "Mary, Ann".
    commas = breaks.bit_count() > 1 or "\n" in inner or bool(_COMMA.search(inner))
    if _UNSPACED.search(inner):  # Names in these scripts are written with a space and without.
        return word._replace(allows_commas=commas)
    length = sum(1 for character in written if _joined(character))
    return word._replace(breaks=breaks, anywhere=length >= _LONG, allows_commas=commas)


def _confirmed(word: _Word, text: str, start: int, end: int) -> Iterable[Span]:
    first = start - len(word.lead) if text.endswith(word.lead, 0, start) else start
    last = end + len(word.trail) if text.startswith(word.trail, end) else end
    if not word.anywhere and not (
        _is_border(text, first)
        and _is_border(text, last)
        and (start - first, last - end) == (len(word.lead), len(word.trail))
    ):
        return ()
    if word.breaks != _ANY_BREAK and _breaks(text[start:end]) & ~word.breaks:
        return ()
    if not word.allows_commas and _COMMA.search(text, start, end):
        return ()
    while ACCENT.match(text, last):
        last += 1
    if word.has_emphasis or word.lead or word.trail:
        return [(first, last)]
    # Markdown's signs come in pairs, so those inside a phrase stay.
    cuts = [cut for found in _EMPHASIS.finditer(text, first, last) for cut in found.span()]
    return zip([first, *cuts[1::2]], [*cuts[::2], last], strict=True)


def _breaks(text: str) -> int:
    return sum(1 << at for at in accumulate(map(len, _spaced(text).split()[:-1])))


def _is_border(text: str, offset: int) -> bool:
    """Tell whether no run of letters goes on across this offset."""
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
    return next((each for each in characters if _spaced(each) or each == "\u200b"), " ")


def _is_letter(character: str) -> bool:
    return character.isalpha() or unicodedata.category(character) in ("Mn", "Mc")
