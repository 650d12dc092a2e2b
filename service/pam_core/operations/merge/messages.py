"""Unites two exports of one conversation. Each may hold messages or words that the other lacks."""

from collections import deque
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from pam_core.editing.ids import FreeIds
from pam_core.editing.items import fingerprint
from pam_core.model import Json
from pam_core.model.conversation import Message, as_plain, as_typed
from pam_core.model.ordering import in_order
from pam_core.model.tree import relinked
from pam_core.operations.merge.overlay import overlay, overlay_records
from pam_core.operations.merge.rereading import corrected
from pam_core.redaction import MARK
from pam_core.spec.instants import as_datetime, parse_instant

# What is left where a provider cut a text, perhaps in the middle of an emoji.
_CUT_MARKS = ".…\ufffd \n"
_LIKENESS_CHARACTERS = 32
_RECORD_KEYS = {
    "attachments": ("provider_id", "name", "ref"),
    "citations": ("url", "title"),
    "tool_calls": ("id", "name"),
}


class United(NamedTuple):
    messages: list[Message]
    # The earlier export's messages that now have another id.
    renamed: dict[str, str]
    # Whether both forms of a message were kept, and one of them is redacted further.
    undoes_redaction: bool = False


@dataclass(slots=True)
class _Node:
    id: str
    parent: str | None
    time: datetime | None


def words_of(message: Message) -> str:
    return "\n".join(part.text or "" for part in message.text_parts)


def unite_messages(earlier: list[Message], later: list[Message]) -> United:
    if earlier == later:
        return United(later, {})
    earlier, later = corrected(earlier, later), corrected(later, earlier)
    is_linear = not any(message.parent_id for message in earlier + later)
    united = {message.id: message for message in later}
    twins = _find_twins(earlier, united)
    free = FreeIds(united.keys() | {message.id for message in earlier})
    # A message whose id the later export gives to other words stays, as a branch beside them.
    differing = [message for message in earlier if message.id in united and message.id not in twins]
    undoes_redaction = any(m.text.count(MARK) != united[m.id].text.count(MARK) for m in differing)
    displaced = {m.id: free.claim((), "message", m.id, fingerprint(m.content)) for m in differing}
    ids = {message.id: message.id for message in earlier} | twins | displaced
    parents, earlier_parents = _parents(later), _parents(earlier)
    for message in earlier:
        own, old_parent = ids[message.id], earlier_parents[message.id]
        parent = ids.get(old_parent)
        if message.id not in twins:
            united[own], parents[own] = replace(message, id=own), parent or ""
            continue
        united[own] = _overlay_message(message, united[own])
        # An export that lacks a message links past it, so the other export knows better.
        was_passed_over = old_parent not in twins and old_parent not in displaced
        if parent and (was_passed_over or not parents[own]):
            parents[own] = parent
    renamed = {old: new for old, new in ids.items() if old != new}
    return United(_linked(united, parents, is_linear=is_linear), renamed, undoes_redaction)


def _find_twins(earlier: list[Message], later: dict[str, Message]) -> dict[str, str]:
    """Give, for each earlier message that the later export has too, its id there."""
    twins = {m.id: m.id for m in earlier if m.id in later and _is_same(m, later[m.id])}
    if not (unmatched := [message for message in earlier if message.id not in twins]):
        return twins
    # Where a provider gives no ids, two conversions may have made up different ones.
    alike: dict[object, deque[Message]] = {}
    for message in later.values():
        if message.id not in twins:
            alike.setdefault(_likeness(message), deque()).append(message)
    for message in unmatched:
        candidates = alike.get(_likeness(message))
        if candidates and _is_same(message, candidates[0]):
            twins[message.id] = candidates.popleft().id
    return twins


def _likeness(message: Message) -> object:
    beginning = words_of(message)[:_LIKENESS_CHARACTERS] or fingerprint(message.tool_calls)
    return message.role, parse_instant(message.created_at), message.provider_message_id, beginning


def _is_same(first: Message, second: Message) -> bool:
    if (first.role, first.is_thought) != (second.role, second.is_thought):
        return False
    if first.content == second.content:
        return True
    shorter, longer = sorted((words_of(first), words_of(second)), key=len)
    return (
        longer.startswith(shorter) or _is_cut_from(shorter, longer) or _is_cut_from(longer, shorter)
    )


def _is_cut_from(cut: str, whole: str) -> bool:
    return cut != whole and cut.endswith(("...", "…")) and whole.startswith(cut.rstrip(_CUT_MARKS))


def _overlay_message(earlier: Message, later: Message) -> Message:
    if earlier == later:
        return later
    first, second = as_plain(earlier), as_plain(later)
    message: Json = overlay(first, second)
    for field, keys in _RECORD_KEYS.items():
        if field in first and field in second:
            message[field] = overlay_records(first[field], second[field], *keys)
    if earlier.content and later.content:
        lesser, fuller = _by_fullness(earlier, later)
        message["content"] = _with_media_of(as_plain(lesser.content), as_plain(fuller.content))
        if words_of(lesser) != words_of(fuller) and "truncated" not in fuller.metadata():
            message.get("raw_metadata", {}).pop("truncated", None)
    return as_typed(message, Message)


def _by_fullness(earlier: Message, later: Message) -> tuple[Message, Message]:
    # A text may be cut so near its end that the dots make it the longer one.
    def fullness(message: Message) -> tuple[int, bool, int]:
        words = words_of(message)
        return len(words.rstrip(_CUT_MARKS)), not words.endswith(("...", "…")), len(words)

    return (later, earlier) if fullness(earlier) > fullness(later) else (earlier, later)


def _with_media_of(lesser: Json, fuller: Json) -> Json:
    media = [part for part in lesser.get("parts", ()) if not part.get("text")]
    if not media or lesser == fuller:
        return fuller
    lead = [{"type": "text", "text": fuller["text"]}] if fuller.get("text") else []
    parts = overlay_records(media, lead + fuller.get("parts", []), "ref")
    return {"type": "multipart", "parts": parts}


def _parents(messages: list[Message]) -> dict[str, str]:
    """A root's parent is empty. In a chat without links, each message follows the one before."""
    parents = {message.id: message.parent_id or "" for message in messages}
    if not any(parents.values()):
        parents.update((second, first) for first, second in pairwise(list(parents)))
    return parents


def _linked(
    messages: dict[str, Message], parents: dict[str, str], *, is_linear: bool
) -> list[Message]:
    nodes = {
        own: _Node(own, parents[own] or None, as_datetime(m.created_at))
        for own, m in messages.items()
    }
    ordered, _ = in_order(nodes)
    if is_linear:
        ordered.sort(key=lambda node: parse_instant(messages[node.id].created_at) or ())
    return relinked(
        [replace(messages[n.id], parent_id=None if is_linear else n.parent) for n in ordered]
    )
