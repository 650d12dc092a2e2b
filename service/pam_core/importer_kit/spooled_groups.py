"""Groups records that lie scattered over an export, without holding them in memory."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Generic, TypeVar

import msgspec

from pam_core.sources.scratch import Scratch, Span

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class SpooledGroups(Generic[Key, Value]):
    def __init__(self, scratch: Scratch, kind: type[Value]) -> None:
        """`kind` is any type that msgspec can write as JSON and read again."""
        self._scratch = scratch
        self._decoder = msgspec.json.Decoder(kind)
        self._spans: defaultdict[Key, list[Span]] = defaultdict(list)

    def put(self, key: Key, value: Value) -> None:
        self._spans[key].append(self._scratch.add([msgspec.json.encode(value)]))

    def size_of(self, key: Key) -> int:
        return sum(span.size for span in self._spans.get(key, []))

    def __iter__(self) -> Iterator[Key]:
        """The keys, in the order in which they first came."""
        return iter(self._spans)

    def __getitem__(self, key: Key) -> list[Value]:
        spans = self._spans.get(key, [])
        return [self._decoder.decode(self._scratch.read(*span)) for span in spans]
