"""Finds the line and column of faults afterwards, by reading their file again."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import msgspec

from pam_core.documents.decoding import DUPLICATE_KEY
from pam_core.limits import Limits
from pam_core.reporting.rules import Fault
from pam_core.sources import Member
from pam_core.sources.json_reader import JsonReader, Slice
from pam_core.sources.lines import locate_offsets
from pam_core.sources.text import as_utf8
from pam_core.validation.rules.schema import UNKNOWN_FIELD

# These point at a key. All others point at a value.
_ABOUT_KEYS = {DUPLICATE_KEY.code, UNKNOWN_FIELD.code}
_BETWEEN_VALUES = re.compile(r"[ \t\r\n,:]*")
_SKIPPER = json.JSONDecoder(parse_int=len, parse_float=len)


@dataclass
class _Place:
    """Holds one step of the paths that are looked for, and its byte offsets once found."""

    inside: dict[str | int, "_Place"] = field(default_factory=dict)
    key_offset: int | None = None
    offset: int | None = None


def locate(faults: list[Fault], files: Mapping[str, Member], limits: Limits) -> None:
    """Give a line and column to each fault that lacks them. Its file must be well-formed."""
    by_file: dict[str, list[Fault]] = {}
    for fault in faults:
        if fault.file and fault.line is None:
            by_file.setdefault(fault.file, []).append(fault)
    for name, in_file in by_file.items():
        root = _Place()
        for fault in in_file:
            place = root
            for step in fault.path:
                place = place.inside.setdefault(step, _Place())
        with as_utf8(files[name].open())[0] as text:
            _find_in_document(JsonReader(text, limits), root)
        locate_offsets([(_offset_of(fault, root), fault) for fault in in_file], files[name].open)


def _offset_of(fault: Fault, root: _Place) -> int:
    """Find what the fault points at, or else the nearest value around it."""
    place = root
    for step in fault.path:
        if place.inside[step].offset is None:
            return place.offset or 0
        place = place.inside[step]
    return (place.key_offset if fault.code in _ABOUT_KEYS else place.offset) or 0


def _find_in_document(reader: JsonReader, root: _Place) -> None:
    first = reader.peek()
    root.offset = reader.offset
    if first != b"{" or not root.inside:
        return
    # To the end, since of two equal keys the last is the one that was checked.
    for key, key_offset in reader.fields():
        if (place := root.inside.get(key)) is None:
            continue
        place.key_offset, place.offset = key_offset, reader.offset
        if place.inside and reader.peek() == b"[":
            _find_in_runs(reader.runs(), place)
        elif place.inside:
            data, offset = reader.value()
            _find_in_text(data.decode("latin-1"), 0, offset, place)


def _find_in_runs(runs: Iterator[Slice], place: _Place) -> None:
    wanted = sorted((step for step in place.inside if isinstance(step, int)), reverse=True)
    start = 0
    for data, offset in runs:
        if not wanted:
            continue
        end = start + _count_items(data)
        if wanted[-1] < end:
            _find_in_text(data.decode("latin-1"), 0, offset, place, start)
        while wanted and wanted[-1] < end:
            wanted.pop()
        start = end


def _count_items(run: bytes) -> int:
    try:
        return len(msgspec.json.decode(run, type=list[msgspec.Raw]))
    except msgspec.DecodeError:  # half a surrogate pair
        return len(_SKIPPER.decode(run.decode("latin-1")))


def _find_in_text(text: str, at: int, base: int, place: _Place, first_index: int = 0) -> None:
    """Search the container at `text[at]`. As Latin-1, the text has one character for each byte."""
    if text[at] not in "[{":
        return
    step: str | int
    is_object, index, at = text[at] == "{", first_index, _next_value(text, at + 1)
    while text[at] not in "]}":
        step, key_at = index, at
        if is_object:
            key_end = _SKIPPER.raw_decode(text, at)[1]
            step = json.loads(text[at:key_end].encode("latin-1").decode(errors="replace"))
            at = _next_value(text, key_end)
        if (inner := place.inside.get(step)) is not None:
            inner.key_offset, inner.offset = base + key_at, base + at
            if inner.inside:
                _find_in_text(text, at, base, inner)
        index, at = index + 1, _next_value(text, _SKIPPER.raw_decode(text, at)[1])


def _next_value(text: str, at: int) -> int:
    return gap.end() if (gap := _BETWEEN_VALUES.match(text, at)) else at
