"""Cuts a log of JSON Lines into its records, so that a broken line costs only itself."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from pam_core.importer_kit.fields import Fields
from pam_core.importer_kit.json_records import find_records
from pam_core.importer_kit.lenient_json import decode_json
from pam_core.limits import Limits
from pam_core.sources import Member
from pam_core.sources.json_reader import JsonReader, JsonSyntaxError, Slice
from pam_core.sources.streams import CHUNK_BYTES, open_pipe
from pam_core.sources.text import as_utf8

# An editor or `jq` has indented the records, or gathered them in an array.
_NOT_BY_LINE = re.compile(rb"\s*+(\[|\{[ \t]*+[\r\n])")
# A crash can leave zero bytes where a line was to be written.
_PADDING = b" \t\r\n\0"


def json_lines(stream: BinaryIO, limits: Limits) -> Iterator[Slice]:
    head = [stream.read(CHUNK_BYTES)]
    cut = _values if _NOT_BY_LINE.match(head[0]) else _lines
    return cut(open_pipe(lambda size: head.pop() if head else stream.read(size)), limits)


def first_records(member: Member, count: int, limits: Limits) -> list[Fields]:
    """A look ahead, which warns of nothing. A record that is missing or broken is empty."""
    records: list[Fields] = [{} for _ in range(count)]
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
