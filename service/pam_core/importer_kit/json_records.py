"""Cuts an export's JSON or JSON Lines into records, and decodes very large ones piece by piece."""

import codecs
import io
import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any, BinaryIO

import msgspec
from msgspec import Struct

from pam_core.importer_kit.lenient_json import decode_json
from pam_core.limits import MIB, Limits
from pam_core.model import Json
from pam_core.reporting.rules import JsonPath
from pam_core.sources import Member
from pam_core.sources.json_reader import JsonReader, JsonSyntaxError, Slice
from pam_core.sources.scratch import Scratch, Span
from pam_core.sources.streams import CHUNK_BYTES, open_pipe
from pam_core.sources.text import as_utf8

LARGE_RECORD_BYTES = 32 * MIB

_decode = msgspec.json.Decoder().decode
# An editor or `jq` has indented the records, or gathered them in an array.
_NOT_BY_LINE = re.compile(rb"\s*+(\[|\{[ \t]*+[\r\n])")
# A crash can leave zero bytes where a line was to be written.
_PADDING = b" \t\r\n\0"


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


def json_lines(stream: BinaryIO, limits: Limits) -> Iterator[Slice]:
    """Cut a log into its records, so that a broken line costs only itself."""
    head = [stream.read(CHUNK_BYTES)]
    cut = _values if _NOT_BY_LINE.match(head[0]) else _lines
    return cut(open_pipe(lambda size: head.pop() if head else stream.read(size)), limits)


def first_records(member: Member, count: int, limits: Limits) -> list[Json]:
    """A look ahead, which warns of nothing. A record that is missing or broken is empty."""
    records: list[Json] = [{} for _ in range(count)]
    with as_utf8(member.open())[0] as stream:
        for record, line in zip(records, json_lines(stream, limits), strict=False):
            with suppress(ValueError, RecursionError):
                value = decode_json(line.data)[0]
                record.update(value if type(value) is dict else {})
    return records


def _values(stream: BinaryIO, limits: Limits) -> Iterator[Slice]:
    try:
        for _, record in find_records(JsonReader(stream, limits, lenient=True), limits):
            yield record
    except JsonSyntaxError as error:
        yield Slice(b"", error.offset)  # What is left counts as one broken record.


def _lines(stream: BinaryIO, limits: Limits) -> Iterator[Slice]:
    offset, held, is_last = 0, b"", False
    while not is_last:
        # Doubling keeps the copying of one very long line linear.
        text = held + stream.read(max(CHUNK_BYTES, len(held)))
        is_last = len(text) == len(held)
        # Reading lines is the faster way, but knows only one kind of line end.
        lines = text.splitlines(keepends=True) if b"\r" in text else io.BytesIO(text).readlines()
        held = b"" if is_last else lines.pop()
        for line in lines:
            limits.require_record_size(len(line))
            # Files that were joined keep their byte-order marks.
            if data := line.removeprefix(codecs.BOM_UTF8).strip(_PADDING):
                yield Slice(data, offset)
            offset += len(line)
        limits.require_record_size(len(held))
