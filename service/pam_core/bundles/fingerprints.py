"""Finds a dropped text again without storing it.

A text is compared in lower case and without punctuation. Its fingerprint has the outline of its
first words, by which a fast scan finds candidates, and a hash that confirms one. How a fingerprint
is made must never change.
"""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from pam_core.redaction import MARK
from pam_core.redaction.spans import Span, joined, replaced

_OUTLINE_BYTES = 48
_SCANNED_BYTES = 1 << 16
_MOST_INNER = 8
# A longer text is hashed by its two ends, so that testing a candidate takes constant time.
_END_BYTES = 256
# A single shorter word is too common to be taken for the text, unless it stands alone on a line.
_TELLING_WORD_BYTES = 12
# From this byte on, UTF-8 encodes the scripts that put no spaces between words.
_UNSPACED = 0xE0

_LINE_NUMBER = rb" {0,6}\d{1,6}(?:\xe2\x86\x92|\t|\\t)"
# The numbers that tools put before a file's lines, JSON escapes, HTML entities, and the
# punctuation of Latin-1, of Unicode and of Chinese.
_SEPARATOR = re.compile(
    rb"\n%b|\\n%b|\xe2\x86\x92" % (_LINE_NUMBER, _LINE_NUMBER)
    + rb"|\\[bfnrt]|&#?\w{2,6};"
    + rb"|\xc2[\x80-\xbf]|\xe2[\x80\x81].|\xe3\x80.|\xef\xbc[\x81-\x8f\x9a-\x9f]"
)
_WORD = re.compile(rb"[^ ]+")
_WORDS_ONLY = bytes(byte if byte >= 0x80 or chr(byte).isalnum() else 32 for byte in range(256))
# An outline shows the gaps between words. Some other bytes count as gaps, for unspaced scripts.
_OUTLINE = bytes(
    b"01"[byte == 32 or (0x80 <= byte < 0xC0 and byte % 8 == 7)] for byte in range(256)
)
# After a fence, a word names the language of the code.
_COMPANY = re.compile(r"[^\W\d_]|^\s*```$")
_ESCAPED_LETTER = re.compile(rb"\\u[0-9a-f]{4}")


class Fingerprint(NamedTuple):
    outline: str
    size: int
    digest: str


def fingerprint(text: str) -> Fingerprint | None:
    """Give None for a text without words."""
    if not (words := _normal_form(_lower_case(text)).strip()):
        return None
    # The spaces keep it from being found inside a longer word.
    last_letter = words.decode()[-1].encode()
    words = b" " * (words[0] < _UNSPACED) + words + b" " * (last_letter[0] < _UNSPACED)
    outline = words[:_OUTLINE_BYTES].translate(_OUTLINE).decode()
    return Fingerprint(outline, len(words), _digest(words, 0, len(words)))


class TextFinder:
    """Finds the texts of these fingerprints. It is false if there are none."""

    def __init__(self, fingerprints: Iterable[Fingerprint] = ()) -> None:
        by_outline: dict[str, dict[int, set[str]]] = {}
        for outline, size, digest in fingerprints:
            by_outline.setdefault(outline, {}).setdefault(size, set()).add(digest)
        self._digests = list(by_outline.values())
        if by_outline:
            from ahocorasick_rs import BytesAhoCorasick

            self._outlines = BytesAhoCorasick([outline.encode() for outline in by_outline])

    def __bool__(self) -> bool:
        return bool(self._digests)

    def may_match(self, data: bytes) -> bool:
        """Tell whether a string of this JSON may hold one of the texts."""
        if not self:
            return False
        data = data.lower() if data.isascii() else _lower_case(data.decode(errors="replace"))
        # An escape may hide a letter, which the decoded string has.
        return _ESCAPED_LETTER.search(data) is not None or any(self._find(_normal_form(data)))

    def spans(self, text: str) -> list[Span]:
        """Give the places of the texts, in order. Those that overlap become one."""
        return joined(self._places(text))

    def _places(self, text: str) -> list[Span]:
        if not self or not (found := list(self._find(_normal_form(data := _lower_case(text))))):
            return []
        blanked = _SEPARATOR.sub(lambda match: b" " * len(match[0]), data).translate(_WORDS_ONLY)
        words = [match.span() for match in _WORD.finditer(blanked)]
        starts = list(accumulate((end - start + 1 for start, end in words), initial=1))

        def in_data(offset: int) -> int:
            number = bisect_right(starts, offset) - 1
            return words[number][0] + offset - starts[number]

        places = [(in_data(start), in_data(end - 1) + 1) for start, end in found]
        edges = [0, *sorted({edge for place in places for edge in place})]
        lengths = (len(data[a:b].decode()) for a, b in pairwise(edges))
        in_text = dict(zip(edges, accumulate(lengths, initial=0), strict=True))
        return [
            _with_brackets(text, in_text[start], in_text[end])
            for start, end in places
            if end - start >= _TELLING_WORD_BYTES
            or b" " in blanked[start:end]
            or _stands_alone(text, in_text[start], in_text[end])
        ]

    def replace(self, text: str, mark: str) -> str:
        """Put the mark in the place of each text. Give the same object if there is none."""
        return replaced(text, spans, mark) if (spans := self.spans(text)) else text

    def remains(self, text: str, mark: str) -> list[str]:
        """Give what is left of a text once any one of the shorter texts in it is replaced."""
        inner = {span for span in self._places(text) if text[: span[0]] + text[span[1] :]}
        return [text[:start] + mark + text[end:] for start, end in sorted(inner)[:_MOST_INNER]]

    def _find(self, words: bytes) -> Iterator[Span]:
        # In pieces, since a piece's candidates are all listed at once.
        for at in range(0, len(words), _SCANNED_BYTES):
            piece = words[at : at + _SCANNED_BYTES + _OUTLINE_BYTES].translate(_OUTLINE)
            for number, start, _ in self._outlines.find_matches_as_indexes(piece, overlapping=True):
                for size, digests in self._digests[number].items():
                    first, end = at + start, at + start + size
                    if end <= len(words) and _digest(words, first, end) in digests:
                        yield first + (words[first] == 32), end - (words[end - 1] == 32)


def _lower_case(text: str) -> bytes:
    """Every character keeps its position. Only a dotted capital I would become two."""
    return text.replace("İ", "i").lower().encode(errors="replace")


def _normal_form(data: bytes) -> bytes:
    return b" %b " % b" ".join(_SEPARATOR.sub(b" ", data).translate(_WORDS_ONLY).split())


def _digest(words: bytes, start: int, end: int) -> str:
    middle = min(start + _END_BYTES, end)
    ends = words[start:middle] + words[max(middle, end - _END_BYTES) : end]
    return hashlib.blake2s(ends, digest_size=12).hexdigest()


def _with_brackets(text: str, start: int, end: int) -> Span:
    """A text may begin or end with a mark, whose brackets count as punctuation."""
    return start - text.startswith(MARK, start - 1), end + text.endswith(MARK, 0, end + 1)


def _stands_alone(text: str, start: int, end: int) -> bool:
    before, after = text[max(0, start - 40) : start], text[end : end + 40]
    return not _COMPANY.search(before.rpartition("\n")[2] + after.partition("\n")[0])
