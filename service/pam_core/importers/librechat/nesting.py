"""Rewrites nested messages as one list, without decoding them.

Each message holds its replies in `children`, so a chat of a hundred messages is nested more deeply
than any JSON document may be.
"""

import json
from collections.abc import Iterator
from typing import BinaryIO

from pam_core.limits import Limits
from pam_core.sources.json_reader import JsonReader, Slice

# The field that a nested message is given: the position in the list of the one that held it.
NESTED_IN = "nested in"

_LISTS = ("messages", "messagesTree")
# About what it takes to hold a message open, however few bytes it has in the file.
_BYTES_PER_LEVEL = 2048


def flattened(stream: BinaryIO, limits: Limits) -> Iterator[Slice]:
    """Give each conversation with all its messages under `messages`, parents first."""
    reader = JsonReader(stream, limits, lenient=True)
    while start := reader.peek():
        for _ in reader.elements() if start == b"[" else [0]:
            yield _conversation(reader, limits) if reader.peek() == b"{" else reader.value()


def _conversation(reader: JsonReader, limits: Limits) -> Slice:
    offset = reader.offset
    fields: list[bytes] = []
    messages: list[list[bytes]] = []

    def read_object(into: list[bytes], lists: tuple[str, ...], own: int | None) -> Iterator[None]:
        """Stops wherever it has put a nested object on the stack, which is read first."""
        for key, _ in reader.fields():
            limits.require_record_size(reader.offset - offset)
            if key in lists and reader.peek() == b"[":
                yield from read_list(own)
            elif key != NESTED_IN and key not in lists:
                into.append(_field(key, reader.value().data))

    def read_list(holder: int | None) -> Iterator[None]:
        for _ in reader.elements():
            if reader.peek() != b"{":
                reader.skip()
                continue
            messages.append([] if holder is None else [_field(NESTED_IN, b"%d" % holder)])
            stack.append(read_object(messages[-1], ("children",), len(messages) - 1))
            yield

    stack = [read_object(fields, _LISTS, None)]
    while stack:
        limits.require_record_size(len(stack) * _BYTES_PER_LEVEL)
        if next(stack[-1], True):
            stack.pop()
    listed = b",".join(b"{%b}" % b",".join(message) for message in messages)
    return Slice(b"{%b}" % b",".join([*fields, _field("messages", b"[%b]" % listed)]), offset)


def _field(key: str, value: bytes) -> bytes:
    return json.dumps(key).encode() + b":" + value
