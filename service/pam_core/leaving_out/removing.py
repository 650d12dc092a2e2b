"""Takes memories and conversations out of a bundle, with everything that refers to them."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.omissions import DROPPED
from pam_core.bundles.removals import id_key, memory_keys, provider_key, wording_keys
from pam_core.documents.layout import stored_file
from pam_core.documents.spooled import Items, editing, take_out
from pam_core.editing.evidence import evidence_of, forget_conversations
from pam_core.editing.retiring import drop_successor
from pam_core.editing.withdrawing import withdraw_words
from pam_core.leaving_out.chats import Chat, chats_of
from pam_core.leaving_out.files import Files
from pam_core.leaving_out.scrubbing import PLAIN_MARK
from pam_core.model import Json
from pam_core.redaction import MARK, Redactor
from pam_core.spec.quotes import comparable_quote

_MEMORY_GONE = "their memory was removed"
_LONGEST_NAME = 200


class Unwanted(NamedTuple):
    """These go besides what was dropped, and may come back. Each id has its reason."""

    memories: Mapping[str, str]
    conversations: Mapping[str, str]


def remove_unwanted(bundle: Bundle, files: Files, redactor: Redactor, unwanted: Unwanted) -> None:
    chats, removed = chats_of(bundle), bundle.omissions.removed
    memories = dict.fromkeys(_dropped_memories(bundle, redactor), DROPPED)
    memories |= unwanted.memories
    conversations = dict(unwanted.conversations) | _dropped_chats(bundle, chats, redactor)

    def against_relation(relation: Json) -> str | None:
        return _MEMORY_GONE if relation["from"] in memories or relation["to"] in memories else None

    if memories:
        _take_out(bundle, "memories", lambda memory: memories.get(memory["id"]))
        _take_out(bundle, "relations", against_relation)
    if conversations:
        _take_out(bundle, "conversations_index", lambda entry: conversations.get(entry["id"]))
        removed.update(("conversations", reason) for reason in conversations.values())
    files.choose(chats, conversations, is_selective=bool(memories or conversations))
    for chat in chats:
        if chat.id in conversations and chat.path:
            del bundle.conversations[chat.path]
            bundle.has_changed = True
    _forget_references(bundle, memories, conversations, {chat.id for chat in chats})
    remove_embeddings(bundle, lambda own: _MEMORY_GONE if own in memories else None, files)


def remove_embeddings(bundle: Bundle, why: Callable[[str], str | None], files: Files) -> None:
    """Remove those against whose memory there is a reason, and those whose file is gone."""

    def against(embedding: Json) -> str | None:
        is_gone = stored_file(embedding) in files.gone
        return why(embedding["memory_id"]) or (DROPPED if is_gone else None)

    taken = [
        (embedding["memory_id"], stored_file(embedding))
        for document in bundle.embeddings.values()
        for embedding in _take_out(bundle, "embeddings", against, document)
    ]
    files.remove_unless_linked((path for _, path in taken), "their embedding was removed")
    are_lost = bundle.has_lost_embeddings
    memory_ids = {own for own, _ in taken}
    for memory in editing(bundle.store["memories"]) if are_lost or taken else ():
        if memory.get("embedding_ref") and (are_lost or memory["id"] in memory_ids):
            del memory["embedding_ref"]
            bundle.has_changed = True
            bundle.omissions.removed["embeddings", "their file was not in the input"] += are_lost


def _dropped_memories(bundle: Bundle, redactor: Redactor) -> Iterator[str]:
    removals, log = bundle.removals, bundle.store_log
    earlier = removals.text_finder()
    for index, memory in enumerate(bundle.store["memories"] if removals.dropped else ()):
        forms = redactor.forms_of(memory["content"])
        keys = [*memory_keys(memory), *(key for form in forms for key in wording_keys(form))]
        if not removals.has_dropped(keys):
            continue
        log.add("kept-away", "A filter dropped this memory.", "memories", index)
        withdraw_words(memory, removals)
        # In the chats, parts of its text may be marks by now.
        text = memory["content"]
        bundle.omissions.kept_away.append(("memories", keys, redactor.excerpt(text, _LONGEST_NAME)))
        for form in {redactor.quietly(text), *earlier.remains(text, MARK)} - {text}:
            removals.add_text(form)
        for evidence in evidence_of(memory) if redactor else ():
            removals.add_quote(comparable_quote(redactor.quietly(evidence.quote)))
        yield memory["id"]


def _dropped_chats(bundle: Bundle, chats: list[Chat], redactor: Redactor) -> dict[str, str]:
    """A subagent's transcript goes with the session that started it."""
    removals, dropped, waiting = bundle.removals, dict[str, str](), list[tuple[Chat, str]]()
    subagents: dict[str, list[Chat]] = {}
    keys: dict[str, list[str]] = {}
    for chat in chats if removals.dropped else ():
        # It may have been dropped after a redaction had changed its ids.
        redacted = chat._replace(
            entry=chat.entry | {"id": redactor.quietly(chat.id, PLAIN_MARK)},
            provider_id=chat.provider_id and redactor.quietly(chat.provider_id),
        )
        parents = [provider_key(chat.entry["platform"], parent) for parent in chat.parents]
        keys[chat.id] = [*chat.keys, *redacted.keys]
        if removals.has_dropped([*keys[chat.id], *chat.earlier_keys]):
            waiting.append((chat, DROPPED))
        elif removals.has_dropped(parents):
            waiting.append((chat, "their session was dropped"))
        for parent in parents:
            subagents.setdefault(parent, []).append(chat)
    index = {e["id"]: i for i, e in enumerate(bundle.store.get("conversations_index", []))}
    for chat, reason in waiting:
        if chat.id in dropped:
            continue
        dropped[chat.id] = reason
        title = redactor.excerpt(chat.entry.get("title") or "", _LONGEST_NAME)
        bundle.omissions.kept_away.append(("conversations", keys[chat.id], title))
        path = ("conversations_index", index[chat.id]) if chat.id in index else ()
        bundle.store_log.add("kept-away", "A filter dropped this conversation.", *path)
        if reason != DROPPED:
            removals.dropped.update([id_key(chat.id), *chat.keys])
        waiting += (
            (each, "their session was dropped") for each in subagents.pop(chat.keys[-1], ())
        )
    return dropped


def _forget_references(
    bundle: Bundle, memories: Mapping[str, str], conversations: Mapping[str, str], known: set[str]
) -> None:
    removals = bundle.removals

    @cache
    def is_gone(ref: str) -> bool:
        return ref in conversations or (ref not in known and removals.has_dropped([id_key(ref)]))

    for entry in bundle.store.get("conversations_index", []) if memories else ():
        if derived := entry.get("derived_memories"):
            entry["derived_memories"] = [own for own in derived if own not in memories]
    is_needed = memories or conversations or removals.dropped
    for index, memory in enumerate(editing(bundle.store["memories"]) if is_needed else ()):
        if memory["temporal"].get("superseded_by") in memories:
            drop_successor(memory, bundle.path_of("memories", index), bundle.store_log)
        if forget_conversations(memory, is_gone):
            bundle.omissions.memories_of_removed_conversations.append(memory["id"])
            bundle.has_changed = True


def _take_out(
    bundle: Bundle, field: str, why: Callable[[Json], str | None], document: Json | None = None
) -> Items:
    """Remove from the list each item against which there is a reason, and give those."""
    items = (document or bundle.store).get(field, [])
    reasons = {index: reason for index, item in enumerate(items) if (reason := why(item))}
    if not reasons:
        return []
    if field != "conversations_index":  # It may not list every conversation that goes.
        bundle.omissions.removed.update((field, reason) for reason in reasons.values())
    take_out(bundle.first_indexes.setdefault(field, list(range(len(items)))), reasons)
    bundle.has_changed = True
    return take_out(items, reasons)
