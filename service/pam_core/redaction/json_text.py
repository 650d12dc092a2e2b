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
_SCALAR = re.compile(r'["0-9-]')
_COLON = re.compile(r'\s*+:\s*+(?=["0-9\[-])')
_AFTER_STRING = re.compile(r'"\s*+[,:\]}]')
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)


def within_strings(text: str, matches: list[Match]) -> list[Match]:
    """Adjust matches in JSON, so that they cut no escape and take no quotation mark."""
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

    def read(start: int) -> tuple[Any, int]:
        value, end = _DECODER.raw_decode(view, start)
        if not (written := data[start:end]).isascii():
            value = _DECODER.raw_decode(written.decode(errors="replace"))[0]
        return value, end

    while hint := hints.search(data, position):
        position = _string_before(view, position, at := hint.start())
        while position <= at:
            if not (scalar := _SCALAR.search(view, position)):
                return
            value, (key, position) = None, read(scalar.start())
            if not (colon := _COLON.match(view, position)):
                continue
            if view[colon.end()] != "[":
                value, position = read(colon.end())
            else:  # The search goes on inside a list.
                value, position = read(colon.end())[0] if key == "parts" else None, colon.end() + 1
        parts = value if isinstance(value, list) else [{"text": value}]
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
