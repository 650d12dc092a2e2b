"""Finds the copies of one conversation among the inputs."""

from pam_core.operations.merge.inputs import ConversationCopy
from pam_core.operations.merge.lineages import Lineage

Copy = tuple[Lineage, ConversationCopy]


def same_conversations(lineages: list[Lineage]) -> list[list[Copy]]:
    """The copies of each conversation. An id alone does not tell: many stores have a 'c1'."""
    groups: list[list[Copy]] = []
    by_key: dict[object, int] = {}
    # A lineage's conversations are distinct, whatever they have in common.
    occupied: set[tuple[Lineage, int]] = set()
    chats = [(line, chat) for line in lineages for part in line.inputs for chat in part.chats]
    # Files first, so that an entry without one can join them.
    for lineage, chat in sorted(chats, key=lambda copy: copy[1].file is None):
        own_key = (lineage, chat.entry["id"])
        sought, offered = _keys(chat)
        known = (by_key[key] for key in sought if key in by_key)
        elsewhere = next((n for n in known if (lineage, n) not in occupied), len(groups))
        number = by_key.get(own_key, elsewhere)
        if number == len(groups):
            groups.append([])
        groups[number].append((lineage, chat))
        occupied.add((lineage, number))
        for key in (own_key, *offered):
            by_key.setdefault(key, number)
    return groups


def _keys(chat: ConversationCopy) -> tuple[list[object], list[object]]:
    """Give the keys by which a chat is looked for, and those by which others may find it."""
    own, platform = chat.entry["id"], chat.entry["platform"]
    by_entry = ("entry", own, *chat.beginning)
    if chat.file is None:
        return [by_entry], [by_entry]
    keys: list[object] = [("opening", own, *chat.beginning, chat.opening)]
    if chat.opening:  # An earlier merge may have renamed it.
        keys.append(("opening", *chat.beginning, chat.opening))
    if chat.provider_id:
        keys = [("both", platform, chat.provider_id, own), ("provider", platform, chat.provider_id)]
    return keys, [*keys, by_entry]
