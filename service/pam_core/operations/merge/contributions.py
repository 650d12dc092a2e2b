"""Tells what each input of a merge contributed, and what is new to the oldest one."""

from collections.abc import Collection, Iterator
from itertools import chain

from pam_core.documents.spooled import SpooledList
from pam_core.editing.items import fingerprint
from pam_core.editing.life import LIFE, is_current
from pam_core.model import Json
from pam_core.operations.merge.inputs import LocatedItem, MergeInput
from pam_core.spec.instants import utc_now
from pam_schemas.changes import Merge, Overlap

# Where and when a memory was found differs from export to export, and adds nothing to it.
_CIRCUMSTANCES = {
    *("id", "content", "provenance", "embedding_ref"),
    *("created_at", "updated_at", "superseded_by", "origins", "raw_metadata", LIFE),
}
_EXAMPLES = 5
# The field of the report, a heading, an id and some words.
News = tuple[str, str, str, str]


def count(overlaps: Collection[tuple[Overlap, bool]]) -> None:
    """Count one conversation or memory. Each input that had it says whether it extended it."""
    for overlap, has_extended in overlaps:
        if len(overlaps) == 1:
            overlap.only += 1
        else:
            overlap.shared += 1
            overlap.extended += has_extended


def count_memory(states: dict[LocatedItem, Json], united: Json) -> None:
    """`states` are the occurrences that became the memory. Deltas may have replaced others."""
    items = [item for seen in states for item in seen.source.lineage.states_of(seen.key)]
    items.sort(key=lambda item: item.source.rank)
    every_state = [(item.source, states.get(item) or item.read()) for item in items]
    extended = _extenders(every_state, united) if len(items) > 1 else {items[0].source: False}
    count([(source.contribution.memories, flag) for source, flag in extended.items()])


def _extenders(states: list[tuple[MergeInput, Json]], united: Json) -> dict[MergeInput, bool]:
    """An input extended a memory if the result has a value of its that no older input had."""
    oldest, *later = (memory for _, memory in states)
    differing = {
        field
        for memory in later
        for field in memory.keys() - _CIRCUMSTANCES
        if memory[field] != oldest.get(field)
    }
    unexplained = _values(united, differing)
    extended: dict[MergeInput, bool] = {}
    for source, memory in states:
        explained = unexplained & _values(memory, differing)
        unexplained -= explained
        is_later = source is not states[0][0]
        extended[source] = extended.get(source, False) or (is_later and bool(explained))
    return extended


def _values(memory: Json, fields: set[str]) -> set[tuple[object, ...]]:
    """Each tag, each member of a block and each other field is one value."""
    values: set[tuple[object, ...]] = set()
    for field in fields & memory.keys():
        value = dict.fromkeys(memory[field]) if field == "tags" else memory[field]
        block = value if isinstance(value, dict) else {"": value}
        keys = block.keys() if field == "tags" else block.keys() - _CIRCUMSTANCES
        values.update((field, key, fingerprint(block[key])) for key in keys)
    return values


def add_news(account: Merge, inputs: list[MergeInput], store: Json) -> None:
    # Converting an export dates it by the clock, which may not have ticked since the last run.
    inputs = sorted(inputs, key=lambda source: source.is_export)
    news = chain(_of_chats(inputs[0], store), _of_memories(inputs, store["memories"]))
    for field, heading, own, words in news:
        getattr(account, field).append(own)
        account.news[heading] = account.news.get(heading, 0) + 1
        if words and account.news[heading] <= _EXAMPLES:
            account.examples.setdefault(heading, []).append(words)


def _of_chats(oldest: MergeInput, store: Json) -> Iterator[News]:
    counts = {
        chat.destination.id: (
            chat.stored.outline.message_count if chat.file else chat.entry.get("message_count")
        )
        for chat in oldest.chats
    }
    for entry in reversed(store["conversations_index"]):
        if (own := entry["id"]) not in counts:
            yield "added", "new chats", own, entry.get("title") or ""
        elif (entry.get("message_count") or 0) > (counts[own] or 0):
            yield "continued", "continued chats", own, entry.get("title") or ""


def _of_memories(inputs: list[MergeInput], memories: SpooledList) -> Iterator[News]:
    """A memory's state is compared with that in the oldest input that has it."""
    now, firsts = utc_now(), dict[str, LocatedItem]()
    for source in inputs:
        for item in source.memories:
            firsts.setdefault(source.lineage.memories[item.key].merged_id, item)
    for memory in memories:
        own, words, is_now = memory["id"], memory["content"], is_current(memory, now)
        if firsts[own].source is not inputs[0]:
            yield "added", "new memories" if is_now else "new but retired memories", own, words
        if is_now != is_current(firsts[own].read(), now):
            field = "restored" if is_now else "retired"
            yield field, f"{field} memories", own, words
