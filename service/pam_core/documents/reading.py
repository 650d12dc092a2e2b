"""Reads a document as a head and batches of list items, so that size costs time but not memory."""

import io
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, BinaryIO, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from pam_core.documents import decoding, syntax_errors
from pam_core.documents.decoding import Decoded, decode_json, without_surrogates
from pam_core.documents.spooled import SpooledList, in_batches, spooled_lists
from pam_core.limits import Limits
from pam_core.reporting.rules import Fault, Rule
from pam_core.sources import Member
from pam_core.sources.json_reader import JsonReader, JsonSyntaxError
from pam_core.sources.streams import discard
from pam_core.sources.text import MARKED_UTF8, UTF8, as_utf8

ENCODING = Rule(
    "json-encoding",
    "warning",
    summary="The file has a byte-order mark, or is UTF-16 or UTF-32. It was read all the same.",
    hint="Save it as UTF-8 without a byte-order mark; many JSON parsers refuse anything else.",
)

# A larger document is read twice: once for its outline, and once in batches.
WHOLE_BYTES = 1 << 20
_LISTS = (list, SpooledList)


class Batch(Struct):
    """Holds neighbouring items of the top-level list `field`, from the index `start` on."""

    field: str
    start: int
    items: list[Any]
    faults: Sequence[Fault] = ()
    end_offset: int = 0

    @classmethod
    def placing(
        cls, field: str, start: int, items: list[Any], faults: Sequence[Fault], end_offset: int = 0
    ) -> "Batch":
        """Make a batch, and turn the faults' paths within `items` into paths in the document."""
        for fault in faults:
            fault.path = (field, start + int(fault.path[0]), *fault.path[1:])
        return cls(field, start, items, faults, end_offset)


class Document(Struct):
    # The document with its top-level lists emptied. Their items come from `batches`.
    head: Any
    # Takes the fields whose batches are wanted, or none for all.
    batches: Callable[..., Iterator[Batch]]
    faults: Sequence[Fault] = ()
    # In bytes, of a document that is read in batches, or of its spooled lists.
    size: int = 0

    @classmethod
    def of_value(cls, value: Any, faults: Sequence[Fault] = ()) -> "Document":
        fields = value if isinstance(value, dict) else {}
        lists = {field: items for field, items in fields.items() if type(items) in _LISTS}

        def batches(*wanted: str) -> Iterator[Batch]:
            for field, items in lists.items():
                if items and (not wanted or field in wanted):
                    yield from (Batch(field, *batch) for batch in in_batches(items))

        head = value | {field: [] for field in lists} if lists else value
        size = sum(items.encoded.size for items in spooled_lists(lists).values())
        return cls(head, batches, faults, size)

    def items(self, field: str) -> Iterator[Any]:
        """Give the items of a top-level list, with U+FFFD for each half of a surrogate pair."""
        for batch in self.batches(field):
            yield from (
                without_surrogates(batch.items) if self.faults or batch.faults else batch.items
            )


class _Run(NamedTuple):
    """Tells where some whole items of a list lie, with the commas between them."""

    offset: int
    size: int


def read_whole(member: Member, limits: Limits) -> Decoded:
    """Read all of a file, however it is encoded. Raises `NotJson` or `LimitExceeded`."""
    text, encoding_faults = _open(member, limits)
    with text:
        value, faults = decode_json(data := text.read(), limits)
    if len(data) > limits.max_record_bytes:
        # The streaming reader measures each record.
        reader = JsonReader(io.BytesIO(data), limits)
        for _ in reader.fields() if isinstance(value, dict) else ():
            reader.skip()
    return Decoded(value, encoding_faults + faults)


def read_document(member: Member, limits: Limits) -> Document:
    """Read a file in flat memory. This and its batches raise as `read_whole` does."""
    if member.size <= WHOLE_BYTES:
        return Document.of_value(*read_whole(member, limits))
    text, encoding_faults = _open(member, limits)
    with text:
        reader = JsonReader(text, limits)
        try:
            head, lists, faults = _read_outline(reader, limits)
        except JsonSyntaxError as error:
            with as_utf8(member.open())[0] as again:
                raise syntax_errors.explain(error, again) from None
    batches = partial(_read_batches, member, lists, limits)
    return Document(head, batches, encoding_faults + faults, member.size)


def _open(member: Member, limits: Limits) -> tuple[BinaryIO, list[Fault]]:
    """Give a document's text as UTF-8, and a fault if the file has another encoding."""
    limits.require("max_document_bytes", member.size, "One document has too many bytes")
    text, encoding = as_utf8(member.open())
    if encoding == MARKED_UTF8:
        return text, [ENCODING.at(message="The file begins with a byte-order mark.")]
    message = f"The file is {encoding.upper()}, not UTF-8."
    return text, [] if encoding == UTF8 else [ENCODING.at(message=message)]


def _read_outline(
    reader: JsonReader, limits: Limits
) -> tuple[Any, dict[str, list[_Run]], list[Fault]]:
    if not (first := reader.peek()):
        raise syntax_errors.empty_file()
    if first != b"{":
        # No PAM document. A list may be gigabytes of chats, and is not worth reading to its end.
        if first != b"[":
            reader.value()
            reader.end()
        return [], {}, []
    head: dict[str, Any] = {}
    lists: dict[str, list[_Run]] = {}
    faults: list[Fault] = []
    repeated: dict[str, None] = {}
    for field, _ in reader.fields():
        if field in head:
            repeated[field] = None
            lists.pop(field, None)
        if reader.peek() == b"[":
            head[field] = []
            lists[field] = [_Run(offset + 1, len(data) - 2) for data, offset in reader.runs()]
        else:
            head[field], inside = _decode_at(*reader.value(), limits)
            faults += [replace(fault, path=(field, *fault.path)) for fault in inside]
    reader.end()
    faults += decoding.find_surrogates(dict.fromkeys(head))
    return head, lists, faults + [decoding.duplicate_key(field) for field in repeated]


def _read_batches(
    member: Member, lists: dict[str, list[_Run]], limits: Limits, *wanted: str
) -> Iterator[Batch]:
    position = 0
    with as_utf8(member.open())[0] as text:
        for field, runs in lists.items():
            start = 0
            for offset, size in runs if not wanted or field in wanted else ():
                discard(text, offset - position)
                items, faults = _decode_at(b"[%b]" % text.read(size), offset - 1, limits)
                position = offset + size
                yield Batch.placing(field, start, items, faults, position)
                start += len(items)


def _decode_at(data: bytes, offset: int, limits: Limits) -> Decoded:
    try:
        return decode_json(data, limits, enclosing=1)
    except syntax_errors.NotJson as error:
        error.offset += offset
        raise
