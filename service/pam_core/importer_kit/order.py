"""Orders messages that have times but no links."""

from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import pairwise, starmap
from operator import eq
from typing import Any

from pam_core.importer_kit.fields import Fields, peek
from pam_core.importer_kit.records import LISTED_AFTER
from pam_core.importer_kit.timestamps import parse_time


def in_dialogue_order(
    listed: list[Fields], time_key: str, role_key: str, id_key: str
) -> list[Fields]:
    """The times give the order, unless the list is a likelier dialogue.

    A reply often has the time of its question. A message that moves gets a note of where it was.
    """

    def is_reply(message: Fields) -> bool:
        return str(message.get(role_key)).lower() not in ("human", "user")

    def breaks(messages: list[Fields]) -> int:
        return sum(starmap(eq, pairwise([True, *map(is_reply, messages)])))

    def links(messages: list[Fields]) -> set[tuple[str, str]]:
        return set(pairwise(["", *(peek.text(message, id_key) for message in messages)]))

    times: list[Any] = [message.get(time_key) for message in listed]
    if set(map(type, times)) == {str} and times == sorted(times) and not breaks(listed):
        return listed
    ordered = min(oldest_first(sorted(listed, key=is_reply), time_key), listed, key=breaks)
    moved = {own: before for before, own in links(listed) - links(ordered)}
    for message in listed:
        if (own := peek.text(message, id_key)) in moved:
            message[LISTED_AFTER] = moved[own] or False
    return ordered


def oldest_first(records: Iterable[Fields], key: str) -> list[Fields]:
    """Ties keep their order, and a record without a time stays behind the one before it."""
    timed = []
    time = datetime.min.replace(tzinfo=UTC)
    for record in records:
        time = parse_time(record.get(key)) or time
        timed.append((time, record))
    return [record for _, record in sorted(timed, key=lambda pair: pair[0])]
