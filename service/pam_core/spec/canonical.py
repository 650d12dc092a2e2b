"""Writes RFC 8785 canonical JSON at the speed of msgspec.

A sorted msgspec encoding is already canonical except in how it spells some numbers and in the
order of keys beyond U+FFFF. Cheap tests on the encoded bytes find those values, which then take
a slower path. A test may fire on harmless text; that costs time, never correctness.
"""

import re
from collections.abc import Sequence
from typing import Any

import msgspec
import rfc8785

MAX_SAFE_INTEGER = 2**53 - 1

_SORTED = msgspec.json.Encoder(order="sorted")

# The `.0` of a field such as `"initial":1.0`. A quote that follows a letter can only close a
# string, so this never matches inside one.
_POINT_ZERO_OF_FIELD = re.compile(rb'\.0(?=[,}])(?<=[a-z]":\d\.0)')
_POINT_ZERO = re.compile(rb"\.0[,}\]\n]")
# With digits made 0 and all that can follow a number made a comma, few places need a closer look.
_NUMBER_SHAPES = bytes.maketrans(b"123456789-}]\n", b"0000000000,,,")
_EXPONENT_OR_SIXTEEN_DIGITS = re.compile(
    rb",(?<=0,)(?:(?<=e0,)|(?<=e00,)|(?<=e000,)|(?<=e0000,)"
    rb"|(?<=0{16},)(?<!\.0{16},)(?<!\.0{17},))"  # a long fraction is spelt alike by both
)


class NotCanonical(ValueError):
    """The value holds half a surrogate pair, or a number that no double can hold."""


def canonical(value: Any) -> bytes:
    """Encode a decoded JSON value. Integers beyond 2^53 are spelt as doubles."""
    return canonical_each([value])[0]


def canonical_each(values: Sequence[Any]) -> list[bytes]:
    """Encode many values, which is much faster than one at a time."""
    try:
        text = _POINT_ZERO_OF_FIELD.sub(b"", _SORTED.encode_lines(values))
        lines = text.split(b"\n")[:-1]
        if not _may_differ(text):
            return lines
        return [
            msgspec.json.encode(_respelt(value)) if _may_differ(line + b"\n") else line
            for value, line in zip(values, lines, strict=True)
        ]
    except (UnicodeEncodeError, OverflowError, rfc8785.CanonicalizationError) as error:
        raise NotCanonical("The value has no RFC 8785 form.") from error


def _may_differ(text: bytes) -> bool:
    # UTF-8 and UTF-16 order differ only between U+E000..U+FFFF and what lies beyond U+FFFF.
    if (0xEE in text or 0xEF in text) and any(lead in text for lead in range(0xF0, 0xF5)):
        return True
    return bool(
        _POINT_ZERO.search(text)
        or _EXPONENT_OR_SIXTEEN_DIGITS.search(text.translate(_NUMBER_SHAPES))
    )


def _respelt(value: Any) -> Any:
    if isinstance(value, dict):
        keys = sorted(value, key=lambda key: key.encode("utf-16-be"))
        return {key: _respelt(value[key]) for key in keys}
    if isinstance(value, list | tuple):
        return [_respelt(item) for item in value]
    if isinstance(value, float) or (isinstance(value, int) and abs(value) > MAX_SAFE_INTEGER):
        return msgspec.Raw(rfc8785.dumps(float(value)))
    return value
