"""Decodes UTF-8 JSON, and finds the faults that a decoder passes over or trips on.

msgspec keeps the last of duplicate keys and refuses half a surrogate pair. Both are rare, so a
cheap test stands in front of the standard library's slower and more tolerant decoder.
"""

import io
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import msgspec

from pam_core.documents import syntax_errors
from pam_core.limits import Limits
from pam_core.reporting.rules import Fault, JsonPath, Rule, encodable, quoted
from pam_core.sources.json_reader import JsonReader, JsonSyntaxError

DUPLICATE_KEY = Rule(
    "json-duplicate-key",
    "error",
    summary="An object has the same key more than once.",
    hint="Keep one. Parsers disagree on which value counts; the last was checked here.",
)
SURROGATE = Rule(
    "json-surrogate",
    "warning",
    summary="A string holds half of a surrogate pair, which is not a Unicode character.",
    hint="The text was probably cut in the middle of an emoji. Cut by code points, or remove the "
    r"\ud800 to \udfff escape that stands alone.",
)
NUMBER_PRECISION = Rule(
    "json-number-precision",
    "warning",
    summary="An integer under the checksum is beyond 2^53, and is hashed as the nearest double.",
    hint="Write it as a string. As a number, its last digits are lost in most languages, and the "
    "checksum does not protect them.",
)

_ESCAPED_COLON = re.compile(rb"\\u003[aA]")
_ESCAPED_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
_STRING_OR_NUMBER = re.compile(rb'"(?:[^"\\]++|\\.)*+"|(-?\d[\d.eE+-]*)')
_MAX_INTEGER_DIGITS = 4300  # more than Python will read


class Decoded(NamedTuple):
    value: Any
    faults: list[Fault]


def decode_json(data: bytes, limits: Limits, *, enclosing: int = 0) -> Decoded:
    """Give the value as written, surrogates included, or raise `NotJson` or `LimitExceeded`."""
    try:
        value = msgspec.json.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        _require_well_formed(data, limits)
    else:
        limits.require_depth(value, enclosing=enclosing)
        if (again := msgspec.json.encode(value)) == data or _has_every_key(again, data):
            return Decoded(value, [])
    return _decode_slowly(data, limits, enclosing)


def _has_every_key(again: bytes, data: bytes) -> bool:
    # A key that was dropped takes its colon with it.
    has_escaped_colon = b"\\" in data and _ESCAPED_COLON.search(data)
    return again.count(b":") == data.count(b":") and not has_escaped_colon


def duplicate_key(*path: str | int) -> Fault:
    return DUPLICATE_KEY.at(*path, message=f"The key {quoted(str(path[-1]))} is repeated.")


def find_surrogates(value: Any) -> Iterator[Fault]:
    for path, inner in walk(value):
        key = path[-1] if path else None
        if any(isinstance(text, str) and encodable(text) != text for text in (key, inner)):
            yield SURROGATE.at(*path)


def without_surrogates(value: Any, make_object: Callable[[Any], Any] | None = None) -> Any:
    """Copy a value, with U+FFFD for each half of a surrogate pair.

    That can make two keys equal. `make_object` is given each object's pairs, to check for it.
    """
    text = encodable(json.dumps(value, ensure_ascii=False))
    return json.loads(text, object_pairs_hook=make_object)


def walk(value: Any, path: JsonPath = ()) -> Iterator[tuple[JsonPath, Any]]:
    """Give the value and everything inside it, each with its path."""
    yield path, value
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from walk(inner, (*path, key))
    elif isinstance(value, list):
        for index, inner in enumerate(value):
            yield from walk(inner, (*path, index))


def _require_well_formed(data: bytes, limits: Limits) -> None:
    reader = JsonReader(io.BytesIO(data), limits)
    if not reader.peek():
        raise syntax_errors.empty_file()
    try:
        reader.value()
        reader.end()
    except JsonSyntaxError as error:
        raise syntax_errors.explain(error, io.BytesIO(data)) from None


def _decode_slowly(data: bytes, limits: Limits, enclosing: int) -> Decoded:
    # By identity. Each object is kept too, so that no later one can take its identity.
    repeats: dict[int, tuple[object, list[str]]] = {}

    def note_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        fields = dict(pairs)
        if len(fields) < len(pairs):
            counts = Counter(key for key, _ in pairs)
            repeats[id(fields)] = (fields, [key for key in fields if counts[key] > 1])
        return fields

    try:
        value = json.loads(data.decode(), object_pairs_hook=note_repeats, parse_float=_finite)
    except UnicodeDecodeError as error:
        raise syntax_errors.legacy_encoding(error.start) from None
    except json.JSONDecodeError as error:
        offset = len(error.doc[: error.pos].encode())
        raise syntax_errors.NotJson(error.msg.lower(), syntax_errors.SYNTAX.hint, offset) from None
    except ValueError:
        raise syntax_errors.number_out_of_range(_first_huge_number(data)) from None
    except RecursionError:
        raise limits.too_deep() from None
    limits.require_depth(value, enclosing=enclosing)
    surrogates = find_surrogates(value) if _ESCAPED_SURROGATE.search(data) else ()
    repeated = (
        duplicate_key(*path, key)
        for path, inner in (walk(value) if repeats else ())
        if id(inner) in repeats
        for key in repeats[id(inner)][1]
    )
    return Decoded(value, _few(chain(surrogates, repeated), limits, enclosing))


def _few(faults: Iterable[Fault], limits: Limits, enclosing: int) -> list[Fault]:
    """A record is an item of a top-level list. Other fields have no index, and count as one."""
    gathered = []
    counts: Counter[JsonPath] = Counter()
    for fault in faults:
        record = fault.path[: 2 - enclosing]
        record = record if record and isinstance(record[-1], int) else ()
        counts[record] += 1
        limits.require_few_faults(counts[record])
        gathered.append(fault)
    return gathered


def _finite(spelling: str) -> float:
    if math.isinf(number := float(spelling)):
        raise ValueError("out of range")
    return number


def _first_huge_number(data: bytes) -> int:
    for token in _STRING_OR_NUMBER.finditer(data):
        digits = (token[1] or b"0").lstrip(b"-")
        if len(digits) > _MAX_INTEGER_DIGITS if digits.isdigit() else math.isinf(float(digits)):
            return token.start()
    return 0
