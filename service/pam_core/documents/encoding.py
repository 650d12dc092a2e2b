"""Encodes a document in pieces, so that its spooled lists are never in memory."""

import hashlib
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from pam_core.documents.spooled import Items, SpooledList

# Lays compact JSON out anew.
Layout = Callable[[bytes], bytes]
_RUN = 200


def as_compact(data: bytes) -> bytes:
    return data


def as_indented(data: bytes) -> bytes:
    """Indent a file that people edit."""
    return msgspec.json.format(data, indent=2) + b"\n"


def _with_sorted_keys(data: bytes) -> bytes:
    return msgspec.json.encode(msgspec.json.decode(data), order="sorted")


def encode_in_pieces(document: dict[str, Any], layout: Layout) -> Iterator[bytes]:
    """Together, they are the whole document in that layout. It must have a field."""
    # Each field is laid out in an object of its own, whose braces are then cut off.
    end = layout(b'{"":0}').partition(b"0")[2]
    for number, (field, value) in enumerate(document.items()):
        yield b"," if number else b"{"
        if isinstance(value, list | SpooledList) and value:
            yield from _list_in_pieces(msgspec.json.encode(field), value, layout, end)
        else:
            data = msgspec.json.encode({field: [] if isinstance(value, SpooledList) else value})
            yield layout(data)[1 : -len(end)]
    yield end


def _list_in_pieces(key: bytes, items: Items, layout: Layout, end: bytes) -> Iterator[bytes]:
    before, _, after = layout(b"{%b:[0]}" % key).rpartition(b"0")
    opening = before.rstrip()
    runs = items.runs() if isinstance(items, SpooledList) else _runs(items)
    for number, run in enumerate(runs):
        yield b"," if number else opening[1:]
        yield layout(b"{%b:%b}" % (key, run))[len(opening) : -len(after)]
    yield after.removesuffix(end)


def _runs(items: list[Any]) -> Iterator[bytes]:
    return (msgspec.json.encode(items[at : at + _RUN]) for at in range(0, len(items), _RUN))


def digest_of(document: dict[str, Any], *, sort_keys: bool = False) -> str:
    """Take the SHA-256 of the document's compact form."""
    digest, layout = hashlib.sha256(), as_compact
    if sort_keys:
        document, layout = dict(sorted(document.items())), _with_sorted_keys
    for piece in encode_in_pieces(document, layout):
        digest.update(piece)
    return f"sha256:{digest.hexdigest()}"
