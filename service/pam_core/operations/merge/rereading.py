"""Corrects a copy of a conversation that an earlier release converted, before it is united.

Importers mark the records that they now split, assign or order in another way. Without this
step, the two readings of such a record would both be kept, as if the message had been edited.
"""

import re
from collections import defaultdict

from msgspec.structs import replace

from pam_core.importer_kit.records import LISTED_AFTER, REREAD
from pam_core.model.conversation import Message

# The further messages of one record have its id and a number.
_PIECE = re.compile(r"#\d+#*\Z")


def corrected(messages: list[Message], other: list[Message]) -> list[Message]:
    """Give `messages` with each record as `other` has it, where that knows better."""
    marked = {
        _record(m.id) for m in other if _mark(m, REREAD) or _mark(m, LISTED_AFTER) is not None
    }
    if not marked:
        return messages
    theirs, records = _by_record(other), _by_record(messages)
    outdated = {key for key in marked & records.keys() if _is_outdated(records[key], theirs[key])}
    result = []
    for key, own in records.items():
        parent = _record(own[0].parent_id or "")
        if key in outdated:
            own = theirs[key]
        elif any(_mark(m, LISTED_AFTER) == (parent or False) for m in theirs.get(key, ())):
            own[0] = replace(own[0], parent_id=theirs[key][0].parent_id)
        elif parent in outdated:
            own[0] = replace(own[0], parent_id=theirs[parent][-1].id)
        result += own
    return result


def _is_outdated(own: list[Message], better: list[Message]) -> bool:
    if any(_mark(message, REREAD) for message in own):
        return False
    marks = [_mark(message, REREAD) for message in better]
    # A log's record never changes. A chat's message may, so it must still hold its picture.
    return "roles" in marks or ("pictures" in marks and any("](data:" in m.text for m in own))


def _by_record(messages: list[Message]) -> dict[str, list[Message]]:
    records = defaultdict(list)
    for message in messages:
        records[_record(message.id)].append(message)
    return records


def _record(message_id: str) -> str:
    return _PIECE.sub("", message_id)


def _mark(message: Message, key: str) -> object:
    return message.metadata().get(key) if key.encode() in bytes(message.raw_metadata) else None
