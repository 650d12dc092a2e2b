"""Decodes JSON from an export, mending what has one sensible reading."""

import json
import math
from typing import Any

import msgspec

from pam_core.documents.decoding import without_surrogates
from pam_core.errors import LimitExceeded
from pam_core.limits import Limits
from pam_core.sources.text import decode_text

_decode = msgspec.json.Decoder().decode
# Anything deeper stays a string, so that the document it ends up in can still be read.
_EMBEDDED_LIMITS = Limits(max_json_depth=64)


def decode_json(data: bytes) -> tuple[Any, str | None]:
    """The value, and what had to be mended in its text. Raises ValueError if it is not JSON."""
    try:
        return _decode(data), None
    except (ValueError, msgspec.MsgspecError):
        text = decode_text(data)
    value = json.loads(text.content, strict=False, parse_constant=str, parse_float=_finite)
    if (mended := without_surrogates(value)) != value:
        return mended, "Half of a surrogate pair became U+FFFD."
    return value, text.doubt


def embedded_json(text: str) -> Any:
    """The value in a string that may hold JSON; None if it does not."""
    try:
        value = decode_json(text.encode())[0] if text else None
        _EMBEDDED_LIMITS.require_depth(value)
    except (ValueError, RecursionError, LimitExceeded):
        return None
    return value


def _finite(spelling: str) -> float | str:
    number = float(spelling)
    return number if math.isfinite(number) else spelling
