"""Unites two exports of one conversation. Each may hold messages or words that the other lacks."""

from collections import deque
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from pam_core.documents.lenient_reading import Json
from pam_core.editing.free_ids import FreeIds
from pam_core.operations.merge.overlay import fingerprint, overlay, overlay_records
from pam_core.operations.merge.rereading import corrected
from pam_core.spec.instants import in_utc, parse_instant
from pam_core.spec.message_tree import in_order
from pam_core.spec.messages import words_of

# What is left where a provider cut a text, perhaps in the middle of an emoji.
_CUT_MARKS = ".…\ufffd \n"
_LIKENESS_CHARACTERS = 32
_RAW = "raw_metadata"
_RECORD_KEYS = {
    "attachments": ("provider_id", "name", "ref"),
    "citations": ("url", "title"),
    "tool_calls": ("id", "name"),
}


class United(NamedTuple):
    messages: list[Json]
    # The earlier export's messages that now have another id.
    renamed: dict[str, str]


@dataclass(slots=True)
class _Node:
    id: str
    parent: str | None
    time: datetime | None


def unite_messages(earlier: list[Json], later: list[Json]) -> United:
    if earlier == later:
        return United(later, {})
    earlier, later = corrected(earlier, later), corrected(later, earlier)
    is_linear = not any(message.get("parent_id") for message in earlier + later)
    united = {message["id"]: message for message in later}
    twins = _find_twins(earlier, united)
    free = FreeIds(united.keys() | {message["id"] for message in earlier})
    # A message whose id the later export gives to other words stays, as a branch beside them.
    displaced = {
        message["id"]: free.claim((), "message", message["id"], fingerprint(message.get("content")))
        for message in earlier
        if message["id"] in united and message["id"] not in twins
    }
    ids = {message["id"]: message["id"] for message in earlier} | twins | displaced
    parents, earlier_parents = _parents(later), _parents(earlier)
    for message in earlier:
        own, old_parent = ids[message["id"]], earlier_parents[message["id"]]
        parent = ids.get(old_parent)
        if message["id"] not in twins:
            united[own], parents[own] = message | {"id": own}, parent or ""
            continue
        united[own] = _overlay_message(message, united[own])
        # An export that lacks a message links past it, so the other export knows better.
        was_passed_over = old_parent not in twins and old_parent not in displaced
        if parent and (was_passed_over or not parents[own]):
            parents[own] = parent
    renamed = {old: new for old, new in ids.items() if old != new}
    return United(_linked(united, parents, is_linear=is_linear), renamed)


def _find_twins(earlier: list[Json], later: dict[str, Json]) -> dict[str, str]:
    """For each earlier message that the later export has too, its id there."""
    twins = {m["id"]: m["id"] for m in earlier if m["id"] in later and _is_same(m, later[m["id"]])}
    # Where a provider gives no ids, two conversions may have made up different ones.
    alike: dict[object, deque[Json]] = {}
    for message in later.values():
        if message["id"] not in twins:
            alike.setdefault(_likeness(message), deque()).append(message)
    for message in [message for message in earlier if message["id"] not in twins]:
        candidates = alike.get(_likeness(message))
        if candidates and _is_same(message, candidates[0]):
            twins[message["id"]] = candidates.popleft()["id"]
    return twins


def _likeness(message: Json) -> object:
    beginning = words_of(message)[:_LIKENESS_CHARACTERS] or fingerprint(message.get("tool_calls"))
    time = parse_instant(message["created_at"])
    return message["role"], time, message.get("provider_message_id"), beginning


def _is_same(first: Json, second: Json) -> bool:
    if first["role"] != second["role"] or first.get("is_thought", 0) != second.get("is_thought", 0):
        return False
    shorter, longer = sorted((words_of(first), words_of(second)), key=len)
    return (
        longer.startswith(shorter) or _is_cut_from(shorter, longer) or _is_cut_from(longer, shorter)
    )


def _is_cut_from(cut: str, whole: str) -> bool:
    return cut != whole and cut.endswith(("...", "…")) and whole.startswith(cut.rstrip(_CUT_MARKS))


def _overlay_message(earlier: Json, later: Json) -> Json:
    if earlier == later:
        return later
    message: Json = overlay(earlier, later)
    for field, keys in _RECORD_KEYS.items():
        if field in earlier and field in later:
            message[field] = overlay_records(earlier[field], later[field], *keys)
    if "content" in earlier and "content" in later:
        lesser, fuller = _by_fullness(earlier, later)
        message["content"] = _with_media_of(lesser["content"], fuller["content"])
        if words_of(lesser) != words_of(fuller) and "truncated" not in fuller.get(_RAW, {}):
            message.get(_RAW, {}).pop("truncated", None)
    return message


def _by_fullness(earlier: Json, later: Json) -> tuple[Json, Json]:
    # A text may be cut so near its end that the dots make it the longer one.
    def fullness(message: Json) -> tuple[int, bool, int]:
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


def _parents(messages: list[Json]) -> dict[str, str]:
    """Empty for a root. In a chat without links, each message follows the one before it."""
    parents = {message["id"]: message.get("parent_id") or "" for message in messages}
    if not any(parents.values()):
        parents.update((second, first) for first, second in pairwise(list(parents)))
    return parents


def _linked(messages: dict[str, Json], parents: dict[str, str], *, is_linear: bool) -> list[Json]:
    nodes = {
        own: _Node(own, parents[own] or None, _time(message)) for own, message in messages.items()
    }
    ordered, cut_loose = in_order(nodes)
    if is_linear:
        ordered.sort(key=lambda node: parse_instant(messages[node.id]["created_at"]) or ())
    for node in ordered:
        message = messages[node.id]
        message.pop("parent_id", None)
        message.pop("children_ids", None)
        if node.parent and node.id not in cut_loose and not is_linear:
            message["parent_id"] = node.parent
            messages[node.parent].setdefault("children_ids", []).append(node.id)
    return [messages[node.id] for node in ordered]


def _time(message: Json) -> datetime | None:
    time = in_utc(message["created_at"])
    return datetime.fromisoformat(time) if time else None
