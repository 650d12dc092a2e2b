"""The places in which ChatGPT's memory shows. Most are history, and repeat from chat to chat."""

import re
from collections.abc import Iterator
from typing import Any

from pam_core.editing.forgetting import SAVED, parted
from pam_core.importer_kit import Chat, ImportedMemory, Snapshot
from pam_core.importer_kit.fields import Fields, leftovers, peek, take
from pam_core.importer_kit.lenient_json import embedded_json
from pam_core.importer_kit.timestamps import parse_time
from pam_schemas.documents import MemoryType

CUSTOM = "custom instructions"
_RECEIPT = "Model set context updated"
_NOT_SAVED = re.compile(r"\b(?:not (?:been )?saved|is full|is disabled)\b", re.IGNORECASE)
_BETWEEN_ENTRIES = re.compile(r"\r?\n\r?\n|\n(?=\d+\. \[)")
_ENTRY = re.compile(r"\s*(?:(\d+)\.\s+)?(?:\[(\d{4}-\d\d-\d\d)\]\.?\s*)?(.*)", re.DOTALL)
_CUSTOM_INSTRUCTIONS: tuple[tuple[MemoryType, str, str], ...] = (
    ("identity", "about_user_message", "user_profile"),
    ("instruction", "about_model_message", "user_instructions"),
)
_CITED_MEMORIES = ("user_memory", "general_memory")
_NOT_A_SUMMARY = re.compile(r"(^|_)(id|at|time|version|reason|confidence)$")


def written(text: str) -> list[ImportedMemory]:
    """The fact in a call to the `bio` tool, and its request to forget one."""
    fact, request = parted(text)
    facts = [ImportedMemory(fact)] if fact or not request else []
    facts += [ImportedMemory(request, forgotten="what it names")] if request else []
    for each in facts:
        each.raw, each.snapshot = {"source": "bio"}, Snapshot(SAVED, partial=True)
    return facts


def refused_writes(chat: Chat, calls: set[str | None]) -> set[str | None]:
    """Give the calls that the tool turned down. Only its words tell, always in English."""
    refused, saved = set(), set()
    for node in chat.nodes.values():
        if node.parent in calls and node.turns and (reply := node.turns[0]).role == "tool":
            if reply.text.startswith(_RECEIPT):
                saved.add(node.parent)
            elif _NOT_SAVED.search(reply.text):
                refused.add(node.parent)
    return refused - saved


def in_snapshot(content: Fields) -> Iterator[ImportedMemory]:
    """Entries such as `1. [2024-08-02]. Likes tea.`"""
    text = peek.text(content, "model_set_context")
    paragraphs = _BETWEEN_ENTRIES.split(text) if text else []
    entries = [entry for each in paragraphs if (entry := _ENTRY.match(each)) and entry[3]]
    if not entries:
        return
    snapshot = Snapshot.of_prose(SAVED, text)
    numbers = [entry[1] for entry in entries if entry[1]]
    snapshot.partial |= numbers != [str(number + 1) for number in range(len(numbers))]
    for entry in entries:
        raw = {"source": "model_set_context"}
        yield ImportedMemory(entry[3], created=parse_time(entry[2]), raw=raw, snapshot=snapshot)


def take_custom_instructions(content: Fields, metadata: Fields) -> Iterator[ImportedMemory]:
    """The metadata has clean copies. In the content, the provider's words enclose the user's."""
    clean = peek.object(metadata, "user_context_message_data")
    for kind, clean_key, wrapped_key in _CUSTOM_INSTRUCTIONS:
        if text := take.text(clean, clean_key) or _fenced(peek.text(content, wrapped_key)):
            yield ImportedMemory(
                text,
                kind,
                method="explicit_user_input",
                raw={"source": wrapped_key},
                # One message shows both texts, and leaves out one that was cleared.
                snapshot=Snapshot(CUSTOM, "text"),
                is_only_shown=True,
            )


def _fenced(text: str) -> str:
    return text.partition("```")[2].rpartition("```")[0] if text.count("```") > 1 else text


def cited(metadata: Fields) -> Iterator[ImportedMemory]:
    for wrapper in peek.objects(metadata, "conversation_context_citation_metadata"):
        citation = peek.object(wrapper, "citation")
        if citation.get("conversation_context_type") in _CITED_MEMORIES:
            snippet, title = peek.text(citation, "snippet"), peek.text(citation, "title")
            details = {key: citation.get(key) for key in ("memory_id", "reason")}
            yield ImportedMemory(
                snippet or title,
                summary=title if snippet else None,
                snapshot=Snapshot(SAVED, partial=True),
                is_only_shown=True,
                forgotten="itself" if wrapper.get("deleted") is True else None,
                raw={"source": citation["conversation_context_type"], **leftovers(details)},
            )


def read_summaries(value: Any, key: str = "") -> Iterator[ImportedMemory]:
    """`conversation_summaries.json` maps opaque ids to text, or to JSON in a string."""
    raw = {"source": "conversation_summaries", "key": key}
    if isinstance(value, str):
        parsed = embedded_json(value)
        if isinstance(parsed, dict | list):
            yield from read_summaries(parsed, key)
        elif not _NOT_A_SUMMARY.search(key):
            yield ImportedMemory(value, "context", raw=raw)
    elif isinstance(value, list):
        for item in value:
            yield from read_summaries(item, key)
    elif isinstance(value, dict) and "memory" in value:
        memory = value.pop("memory")
        for fact in read_summaries(memory):
            fact.type, fact.raw = "fact", leftovers({**fact.raw, **raw, **value})
            yield fact
    elif isinstance(value, dict):
        for inner_key, item in value.items():
            yield from read_summaries(item, inner_key)
