"""Finds the records in an export's JSON file, and decodes very large ones piece by piece."""

import json
from collections.abc import Collection, Iterator
from typing import Any

import msgspec
from msgspec import Struct

from pam_core.limits import MIB, Limits
from pam_core.reporting.rules import JsonPath
from pam_core.sources.json_reader import JsonReader, JsonSyntaxError, Slice
from pam_core.sources.scratch import Scratch, Span

LARGE_RECORD_BYTES = 32 * MIB

_decode = msgspec.json.Decoder().decode


def find_records(
    reader: JsonReader, limits: Limits, inside: Collection[str] = (), *, single: bool = False
) -> Iterator[tuple[JsonPath, Slice]]:
    """Give the items of a top-level array, and of the arrays that an object holds `inside`.

    An object without such a key is a record itself. Values may follow one another, as in JSON
    Lines; what follows a `single` value is not looked at.
    """
    while start := reader.peek():
        if start == b"[":
            yield from _items(reader)
        elif start == b"{" and inside:
            yield from _unwrap(reader, limits, inside)
        elif start == b"{":
            yield (), reader.value()
        elif start in b",;":
            reader.expect(start)
        else:
            reader.end()
        if single:
            return


def _items(reader: JsonReader, *path: str) -> Iterator[tuple[JsonPath, Slice]]:
    # No variable here names an item, so that the caller can free it.
    for index in reader.elements():
        yield (*path, index), reader.value()


def _unwrap(
    reader: JsonReader, limits: Limits, inside: Collection[str]
) -> Iterator[tuple[JsonPath, Slice]]:
    offset = reader.offset
    # Until the wrapper's key turns up, this object may itself be the record.
    fields: list[bytes] | None = []
    size = 0
    for key, _ in reader.fields():
        if key in inside and reader.peek() == b"[":
            fields = None
            yield from _items(reader, key)
        elif fields is not None:
            fields.append(json.dumps(key).encode() + b":" + reader.value().data)
            size += len(fields[-1])
            limits.require_record_size(size)
    if fields is not None:
        yield (), Slice(b"{%b}" % b",".join(fields), offset)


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
    """Give None unless it is an object in flawless JSON, since mending takes the whole text.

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
