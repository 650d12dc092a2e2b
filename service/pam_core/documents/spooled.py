"""Keeps the long lists of a store or an embeddings file in scratch space.

Such a document is a plain dictionary in which each of those lists is a `SpooledList`.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import Any, TypeAlias

import msgspec

from pam_core.sources.scratch import Scratch
from pam_core.sources.spool import Spool

SPOOLED_FIELDS = ("memories", "relations", "embeddings")
_RUN_BYTES = 1 << 16

_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder().decode


class SpooledList:
    """Holds JSON values. Reading gives a copy: to change one, assign it or use `editing`."""

    def __init__(self, encoded: Spool) -> None:
        # Each value as compact JSON.
        self.encoded = encoded

    @classmethod
    def of(cls, values: Iterable[Any], scratch: Scratch) -> "SpooledList":
        spooled = cls(Spool(scratch))
        for value in values:
            spooled.append(value)
        return spooled

    def __len__(self) -> int:
        return len(self.encoded)

    def __iter__(self) -> Iterator[Any]:
        return map(_decode, self.encoded)

    def __getitem__(self, index: int) -> Any:
        return _decode(self.encoded[index])

    def __setitem__(self, index: int, value: Any) -> None:
        if (data := _encode(value)) != self.encoded[index]:
            self.encoded[index] = data

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, list | SpooledList) or len(other) != len(self):
            return False
        return all(mine == theirs for mine, theirs in zip(self, other, strict=True))

    def append(self, value: Any) -> None:
        self.encoded.append(_encode(value))

    def extend(self, values: list[Any]) -> None:
        self.encoded.extend(list(map(_encode, values)))

    def runs(self) -> Iterator[bytes]:
        """Give the list in pieces, each a compact JSON array of one or more whole values."""
        run, size = [], 0
        for data in self.encoded:
            run.append(data)
            if (size := size + len(data)) >= _RUN_BYTES:
                yield b"[%b]" % b",".join(run)
                run, size = [], 0
        if run:
            yield b"[%b]" % b",".join(run)


Items: TypeAlias = list[Any] | SpooledList


def spooled_lists(document: dict[str, Any]) -> dict[str, SpooledList]:
    return {field: value for field, value in document.items() if isinstance(value, SpooledList)}


def in_batches(items: Items) -> Iterator[tuple[int, list[Any]]]:
    """Give neighbouring items, with the index of the first. There is at least one batch."""
    if isinstance(items, list) or not items:
        yield 0, items if isinstance(items, list) else []
        return
    start = 0
    for batch in map(_decode, items.runs()):
        yield start, batch
        start += len(batch)


def editing(items: Items) -> Iterator[Any]:
    """Give each item to be changed in place. A change is saved when the loop moves on."""
    if isinstance(items, list):
        yield from items
        return
    for index, item in enumerate(items):
        yield item
        items[index] = item


def take_out(items: Items, indexes: Collection[int]) -> Items:
    """Remove these items from the list, and give them."""
    gone = set(indexes)
    kept = (index for index in range(len(items)) if index not in gone)
    if isinstance(items, list):
        removed, items[:] = [items[index] for index in indexes], [items[index] for index in kept]
        return removed
    every, items.encoded = items.encoded, items.encoded.select(kept)
    return SpooledList(every.select(indexes))
