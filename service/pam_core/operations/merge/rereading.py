"""Corrects a copy of a conversation that an earlier release converted, before it is united.

Importers mark the records that they now split, assign or order in another way. Without this
step, the two readings of such a record would both be kept, as if the message had been edited.
"""

import re
from collections import defaultdict

from pam_core.documents.lenient_reading import Json
from pam_core.importer_kit.records import LISTED_AFTER, REREAD
from pam_core.spec.messages import words_of

# The further messages of one record have its id and a number.
_PIECE = re.compile(r"#\d+#*\Z")


def corrected(messages: list[Json], other: list[Json]) -> list[Json]:
    """Give `messages` with each record as `other` has it, where that knows better."""
    marked = {_record(m["id"]) for m in other if _raw(m).keys() & {REREAD, LISTED_AFTER}}
    if not marked:
        return messages
    theirs, records = _by_record(other), _by_record(messages)
    outdated = {key for key in marked & records.keys() if _is_outdated(records[key], theirs[key])}
    result = []
    for key, own in records.items():
        parent = _record(own[0].get("parent_id") or "")
        if key in outdated:
            own = [dict(message) for message in theirs[key]]
        elif any(_raw(m).get(LISTED_AFTER) == (parent or False) for m in theirs.get(key, ())):
            own[0] = own[0] | {"parent_id": theirs[key][0].get("parent_id")}
        elif parent in outdated:
            own[0] = own[0] | {"parent_id": theirs[parent][-1]["id"]}
        result += own
    return result


def _is_outdated(own: list[Json], better: list[Json]) -> bool:
    if any(REREAD in _raw(message) for message in own):
        return False
    marks = [_raw(message).get(REREAD) for message in better]
    # A log's record never changes. A chat's message may, so it must still hold its picture.
    return "roles" in marks or ("pictures" in marks and any("](data:" in words_of(m) for m in own))


def _by_record(messages: list[Json]) -> dict[str, list[Json]]:
    records = defaultdict(list)
    for message in messages:
        records[_record(message["id"])].append(message)
    return records


def _record(message_id: str) -> str:
    return _PIECE.sub("", message_id)


def _raw(message: Json) -> Json:
    return message.get("raw_metadata") or {}
