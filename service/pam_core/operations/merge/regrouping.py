"""Keeps each exchange once where Gemini's log had no chat ids, and its chats were a guess.

Another export may name the real chats, or begin later, and so group the same exchanges otherwise.
"""

from collections import defaultdict

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.encoding import encode
from pam_core.bundles.removals import SECOND, exchange_key
from pam_core.model import Json
from pam_core.model.conversation import Message
from pam_core.model.tree import relinked
from pam_core.operations.merge.inputs import instant

# The ids of a conversation and of a message in it, or None for the conversation itself.
Place = tuple[str, str | None]


def regroup(result: Bundle, index: dict[str, Json]) -> dict[Place, Place]:
    """Take out of each guessed chat what another chat holds, and tell where that is now."""
    paths = {
        own: entry["storage"]["ref"]
        for own, entry in index.items()
        if entry["platform"] == "gemini"
        and entry.get("storage", {}).get("ref") in result.conversations
    }
    heads = {own: result.conversations[path].outline.head for own, path in paths.items()}
    guessed = {own for own in paths if not heads[own]["provider"].get("conversation_id")}
    written: dict[int, Place] = {}
    moved: dict[Place, Place] = {}
    # The latest guess comes first, so that an earlier one keeps only its beginning.
    starts = sorted((instant(index[own]["temporal"]["created_at"]), own) for own in guessed)
    latest_first = [own for _, own in reversed(starts)]
    for own in [*sorted(paths.keys() - guessed), *latest_first] if guessed else ():
        conversation = result.conversation(paths[own])
        exchanges: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for message in conversation.messages:
            exchanges[message.created_at[:SECOND]][message.id] = _key(message)
        known: dict[str, Place] = {}
        for keys in exchanges.values():
            if own in guessed and all(key in written for key in keys.values()):
                known |= {message_id: written[key] for message_id, key in keys.items()}
            for message_id, key in keys.items():
                written.setdefault(key, (own, message_id))
        moved |= {(own, message_id): place for message_id, place in known.items()}
        if known and len(known) == len(conversation.messages):
            moved[own, None] = next(iter(known.values()))[0], None
            del index[own], result.conversations[paths[own]]
        elif known:
            conversation.messages = relinked(conversation.messages, set(known))
            index[own]["message_count"] = len(conversation.messages)
            result.put(paths[own], encode(conversation, result.source.runtime))
    return moved


def _key(message: Message) -> int:
    files = sorted(file.ref or "" for file in message.attachments)
    return hash((exchange_key(message.created_at, message.text), message.role, *files))
