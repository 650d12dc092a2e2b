"""Decodes a very large record from scratch space, without holding its text beside its objects."""

from typing import Any

import msgspec
from msgspec import Struct

from pam_core.limits import MIB, Limits
from pam_core.sources.json_reader import JsonReader, JsonSyntaxError
from pam_core.sources.scratch import Scratch, Span

LARGE_RECORD_BYTES = 32 * MIB

_decode = msgspec.json.Decoder().decode


class _Deferred(Struct, gc=False):
    """A value that is known to decode."""

    scratch: Scratch
    start: int
    size: int


def loaded(value: Any) -> Any:
    """A value of a record's `deferred` field, which in a large record is decoded only now."""
    if type(value) is _Deferred:
        return _decode(value.scratch.read(value.start, value.size))
    return value


def decode_in_pieces(
    scratch: Scratch, span: Span, limits: Limits, enclosing: int, deferred: str | None
) -> dict[str, Any] | None:
    """None for all but an object in flawless JSON: mending takes the whole text.

    If the field `deferred` holds an object, its values are checked but left for `loaded`.
    """

    def read_field(field: str) -> Any:
        if enclosing + 1 < limits.max_json_depth and (start := reader.peek()) in (b"{", b"["):
            if start == b"[":
                return [read_value(2) for _ in reader.elements()]
            defer = field == deferred
            return {_checked(key): read_value(2, defer) for key, _ in reader.fields()}
        return read_value(1)

    def read_value(level: int, defer: bool = False) -> Any:
        data, offset = reader.value()
        value = _decode(data)
        limits.require_depth(value, enclosing=enclosing + level)
        return _Deferred(scratch, span.start + offset, len(data)) if defer else value

    if enclosing >= limits.max_json_depth:
        return None
    with scratch.open(span) as stream:
        reader = JsonReader(stream, limits)
        try:
            return {_checked(field): read_field(field) for field, _ in reader.fields()}
        except (JsonSyntaxError, ValueError, msgspec.MsgspecError, RecursionError):
            return None


def _checked(key: str) -> str:
    key.encode()  # The reader lets stray bytes and halves of surrogate pairs through.
    return key
