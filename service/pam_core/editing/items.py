"""Reads and mends documents in which any value may be of any type."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from hashlib import sha256
from operator import getitem
from typing import Any

import msgspec

from pam_core.documents.spooled import Items, SpooledList, editing, take_out
from pam_core.editing.ids import FreeIds
from pam_core.model import Json
from pam_core.reporting.changes import ChangeCode, ChangeLog
from pam_core.reporting.rules import JsonPath, quoted


def block(holder: Json, field: str) -> Json:
    value = holder.get(field)
    return value if isinstance(value, dict) else {}


def text(holder: Json, field: str) -> str:
    value = holder.get(field)
    return value if isinstance(value, str) else ""


def last_change(holder: Json) -> str:
    return str(holder["temporal"].get("updated_at") or holder["temporal"]["created_at"])


def fingerprint(value: Any) -> bytes:
    return msgspec.json.encode(value, order="sorted")


def value_at(document: Json, path: JsonPath) -> Any:
    return reduce(getitem, path, document)  # type: ignore[arg-type]


class ItemList:
    """Gives the objects in one of a document's lists, each with the path that it had in the input.

    In a spooled list, an object can be changed only while a loop over this list is at it.
    """

    def __init__(self, document: Json, field: str, log: ChangeLog) -> None:
        listed = document.get(field)
        self._field = field
        self._list: Items = listed if isinstance(listed, list | SpooledList) else []
        # For each item: its index in the input, and its id, which is None unless it is text.
        self._indexes: Sequence[int] = range(len(self._list))
        self._ids: list[str | None] = []
        # Otherwise there is no telling what is in the list, and what is not.
        self.is_readable = isinstance(listed, list | SpooledList)
        self.log = log
        for item in self._list:
            if isinstance(item, dict):
                self._ids.append(own if isinstance(own := item.get("id", ""), str) else None)
            else:
                self._ids.append(None)
                self.is_readable = False

    def __iter__(self) -> Iterator[tuple[JsonPath, Json]]:
        # The items come first, so that the last one is saved too.
        for item, index in zip(editing(self._list), self._indexes, strict=False):
            if isinstance(item, dict):
                yield (self._field, index), item

    @property
    def has_every_id(self) -> bool:
        return self.is_readable and all(self._ids)

    def ids(self) -> set[str]:
        return set(filter(None, self._ids))

    def drop(self, is_unwanted: Callable[[Json], bool], kind: ChangeCode, message: str) -> Items:
        unwanted = [
            place
            for place, item in enumerate(self._list)
            if isinstance(item, dict) and is_unwanted(item)
        ]
        return self._drop_at(unwanted, kind, message)

    def drop_copies(self) -> None:
        firsts: dict[bytes, int] = {}
        copies = [
            place
            for place in self._with_shared_id()
            if firsts.setdefault(sha256(fingerprint(self._list[place])).digest(), place) != place
        ]
        self._drop_at(copies, "copy-removed", "An exact copy of an earlier entry was removed.")

    def settle_ids(self, is_original: Callable[[Json], bool] = bool) -> list[str]:
        """Give each object an id of its own, and return the new ones.

        Of several with one id, the first that `is_original` keeps it, or else the first.
        """
        if len(self.ids()) == len(self._ids):
            return []
        self.drop_copies()
        keepers: dict[str | None, int] = {}
        for place in self._with_shared_id():
            keeper = keepers.setdefault(self._ids[place], place)
            if not is_original(self._list[keeper]) and is_original(self._list[place]):
                keepers[self._ids[place]] = place
        free = FreeIds(own or "" for own in self._ids)
        return [
            self._rename(place, free)
            for place, own in enumerate(self._ids)
            if own == "" or keepers.get(own, place) != place
        ]

    def _with_shared_id(self) -> list[int]:
        counts = Counter(self._ids)
        return [place for place, own in enumerate(self._ids) if own and counts[own] > 1]

    def _rename(self, place: int, free: FreeIds) -> str:
        item, old, path = self._list[place], self._ids[place], (self._field, self._indexes[place])
        new = self._ids[place] = item["id"] = free.claim((), self._field, fingerprint(item))
        self._list[place] = item
        if old:
            message = f"The id {quoted(old)} is taken, so this entry is now {quoted(new)}."
            self.log.add("id-renamed", message, *path, "id")
        else:
            self.log.add("field-added", f"The entry was given the id {quoted(new)}.", *path)
        return new

    def _drop_at(self, places: list[int], kind: ChangeCode, message: str) -> Items:
        if not places:
            return []
        for place in places:
            self.log.add(kind, message, self._field, self._indexes[place])
        self._indexes = list(self._indexes)
        take_out(self._indexes, places)
        take_out(self._ids, places)
        return take_out(self._list, places)
