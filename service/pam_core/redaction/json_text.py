"""Finds the values of a JSON document that need a closer look, and keeps redacted JSON valid."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from pam_core.redaction.spans import Match, SpanSet

# An escape that the other hints cannot read, or the parts of a message.
HINT = r'\\[^n"]|"parts"\s*:\s*\['

_OPENING = re.compile(r'\s*+[\[{"]')
_STRING = re.compile(r'"((?:[^"\\]++|\\.)*+)"')
_ESCAPE = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.")
_SCALAR = r'"(?:[^"\\]++|\\.)*+"|[0-9-][0-9.eE+-]*+'
_MEMBER = re.compile(rf"({_SCALAR})(?:\s*+:\s*+({_SCALAR}|\[))?")
_AFTER_STRING = re.compile(r'"\s*+[,:\]}]')
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)


def within_strings(text: str, matches: list[Match]) -> list[Match]:
    """In JSON, matches are made to cut no escape and to take no string's quotation mark."""
    try:
        if not _OPENING.match(text):
            return matches
        _DECODER.decode(text)
    except (ValueError, RecursionError):
        return matches
    strings = SpanSet(found.span(1) for found in _STRING.finditer(text))
    escapes = SpanSet(found.span() for found in _ESCAPE.finditer(text))
    return [
        (*escapes.widen(*part), kind)
        for start, end, kind in matches
        for part in strings.inside(start, end) or [(start, end)]
    ]


def is_json(data: bytes) -> bool:
    try:
        msgspec.json.decode(data, type=msgspec.Raw)
    except (ValueError, RecursionError):
        return False
    return True


def hinted_members(data: bytes, hints: Any) -> Iterator[tuple[str, list[str]]]:
    """Give each value that holds a hint, or whose key does: the key, and the texts of the value.

    Only these are decoded, so the rest of the document costs one pass of RE2.
    """
    view, position = data.decode("latin-1"), 0  # a character for each byte, so offsets agree

    def decoded(start: int, end: int) -> Any:
        return _DECODER.decode(data[start:end].decode(errors="replace"))

    while hint := hints.search(data, position):
        members = _MEMBER.finditer(view, _string_before(view, position, hint.start()))
        if not (member := next((each for each in members if each.end() > hint.start()), None)):
            return
        key, position = decoded(*member.span(1)), member.end()
        if member[2] != "[":
            yield key, [decoded(*member.span(2))] if member[2] else []
        else:
            end = _DECODER.raw_decode(view, position - 1)[1] if key == "parts" else None
            parts = decoded(position - 1, end) if end else ()
            texts = (part.get("text") for part in parts if isinstance(part, dict))
            yield key, [text for text in texts if isinstance(text, str)]


def _string_before(view: str, start: int, at: int) -> int:
    """Find the last string that ends before an offset, since it may be the key of the value there.

    No string is open at `start`, and no escaped backslash follows it, for that would be a hint.
    """
    quotes = [at + 1]
    while len(quotes) < 4:
        quote = view.rfind('"', start, quotes[-1])
        while quote > start and view[quote - 1] == "\\":
            quote = view.rfind('"', start, quote)
        quotes.append(max(quote, start))
    last = quotes[1]
    may_close = _AFTER_STRING.match(view, last)
    closes = may_close and (view.count('"', start, last) - view.count('\\"', start, last)) % 2
    return quotes[2 if closes else 3]
