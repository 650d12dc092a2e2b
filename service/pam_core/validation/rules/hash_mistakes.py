"""Says why a content hash or a checksum is wrong, by repeating the usual mistakes."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from pam_core.documents.checksums import Forms
from pam_core.spec.canonical import canonical
from pam_core.spec.integrity import array_hash, sha256
from pam_core.spec.normal_forms import normalised
from pam_core.validation.rules.sdk_form import as_the_sdk_hashes

_PYTHON_SPACE = "".join(char for char in map(chr, range(0x3001)) if char.isspace())
_GO_SPACE = _PYTHON_SPACE.translate(dict.fromkeys(range(0x1C, 0x20)))
_JAVASCRIPT_SPACE = _GO_SPACE.replace("\x85", "\ufeff")
_ASCII_SPACE = " \t\n\r\f\v"
_GO_REGEXP_SPACE = " \t\n\r\f"
_ACCENTS = range(0x300, 0x370)
_LOCALE_WEIGHTS = dict.fromkeys(_ACCENTS) | {ord(c): rank for rank, c in enumerate(" _-,;:!?.@/#")}


def _lower_as_go(text: str) -> str:
    return "".join(char.lower()[0] for char in text)


def _lower_ascii(text: str) -> str:
    return text.encode().lower().decode()


@dataclass(frozen=True)
class _Normalising:
    """A way to prepare content for hashing. The defaults are the right way."""

    mistake: str
    trim: str = _PYTHON_SPACE
    lower: Callable[[str], str] = str.lower
    unicode_form: Callable[[str], str] = partial(normalised, "NFC")  # noqa: RUF009
    collapse: str = _PYTHON_SPACE

    def hash(self, content: str) -> str:
        text = self.unicode_form(self.lower(content.strip(self.trim)))
        if self.collapse:
            text = re.sub(f"[{self.collapse}]+", " ", text)
        return sha256(text.encode())


_NORMALISINGS = [
    _Normalising("the raw text was hashed", trim="", lower=str, unicode_form=str, collapse=""),
    _Normalising("only spaces were collapsed, not all whitespace", collapse=" "),
    _Normalising("whitespace was not collapsed", collapse=""),
    _Normalising("the text was not trimmed", trim=""),
    _Normalising("the text was not lowercased", lower=str),
    _Normalising("the text was not normalised to NFC", unicode_form=str),
    *(
        _Normalising(
            f"the text was normalised to {form}, not NFC",
            unicode_form=partial(normalised, form),
        )
        for form in ("NFD", "NFKC", "NFKD")
    ),
    _Normalising(
        "JavaScript's whitespace was used, which has U+FEFF and lacks U+001C to U+001F and U+0085",
        trim=_JAVASCRIPT_SPACE,
        collapse=_JAVASCRIPT_SPACE,
    ),
    _Normalising(
        "Go's whitespace was used, which lacks U+001C to U+001F", trim=_GO_SPACE, collapse=_GO_SPACE
    ),
    *(
        _Normalising(
            r"only ASCII whitespace was collapsed, as \s does in Go and Java",
            trim=trim,
            collapse=collapse,
        )
        for trim in (_GO_SPACE, _ASCII_SPACE)
        for collapse in (_GO_REGEXP_SPACE, _ASCII_SPACE)
    ),
    _Normalising(
        "letters were lowercased one by one, as in Go, which is wrong for İ and a final Σ",
        lower=_lower_as_go,
    ),
    _Normalising("only ASCII letters were lowercased", lower=_lower_ascii),
    _Normalising("the text was case-folded, not lowercased", lower=str.casefold),
]


def content_hash_mistake(content: str, declared: str) -> str | None:
    return next((way.mistake for way in _NORMALISINGS if way.hash(content) == declared), None)


def _locale_key(memory_id: str) -> tuple[str, str]:
    """Close to ICU's root order: punctuation, digits, letters; lowercase first among equals."""
    letters = normalised("NFD", memory_id.casefold())
    return letters.translate(_LOCALE_WEIGHTS), memory_id.swapcase()


_WRONG_ORDERS: dict[str, Callable[[str], Any]] = {
    "the memories were left unsorted; sort them by id": lambda _: 0,
    "the ids were sorted by UTF-16 units, as JavaScript's sort() does; sort by code point": (
        lambda memory_id: memory_id.encode("utf-16-be")
    ),
    "the ids were sorted by locale, as localeCompare does; sort by code point": _locale_key,
    "the ids were sorted without regard to case; sort by code point": str.lower,
}


def _wrong_encodings(memories: list[Any]) -> Iterator[tuple[str, list[bytes], bytes]]:
    """Give each mistake, the memories as it encodes them, and what it puts between them."""
    yield (
        "the official SDK's form was hashed, with nulls dropped, defaults added and times "
        "rewritten; hash the memories as they are written in the file",
        [canonical(as_the_sdk_hashes(memory)) for memory in memories],
        b",",
    )
    for sort_keys in (True, False):
        writer = "json.dumps" if sort_keys else "json.dumps or JSON.stringify, with keys unsorted,"
        for separators in ((",", ":"), (", ", ": ")):
            for escape in (True, False):
                encoder = json.JSONEncoder(
                    sort_keys=sort_keys, separators=separators, ensure_ascii=escape
                )
                yield (
                    f"{writer} was used in place of RFC 8785",
                    [encoder.encode(memory).encode() for memory in memories],
                    separators[0].encode(),
                )


def checksum_mistake(
    ids: list[str], canonical_forms: Forms, memories: list[Any], declared: str
) -> str | None:
    """All three lists are in the file's order. Without `memories`, only orders are tried."""

    def fits(items: Forms, key: Callable[[str], Any], separator: bytes = b",") -> bool:
        order = sorted(range(len(ids)), key=lambda index: key(ids[index]))
        return array_hash((items[index] for index in order), separator) == declared

    for mistake, key in _WRONG_ORDERS.items():
        if fits(canonical_forms, key):
            return mistake
    for mistake, items, separator in _wrong_encodings(memories) if memories else ():
        if fits(items, str, separator):
            return mistake
        if array_hash(items, separator) == declared:
            return f"the memories were left unsorted, and {mistake}"
    return None
