"""Tells what a merge has brought to its oldest input."""

from collections.abc import Iterator
from itertools import chain

from pam_core.documents.spooled import SpooledList
from pam_core.editing.life import is_current
from pam_core.operations.merge.conversations import Conversations
from pam_core.operations.merge.inputs import MergeInput
from pam_core.operations.merge.items import LocatedItem
from pam_core.spec.instants import utc_now
from pam_schemas.changes import Merge

_EXAMPLES = 5
# The field of the report, a heading, an id and some words.
News = tuple[str, str, str, str]


def add_news(
    account: Merge, inputs: list[MergeInput], conversations: Conversations, memories: SpooledList
) -> None:
    # Converting an export dates it by the clock, which may not have ticked since the last run.
    inputs = sorted(inputs, key=lambda source: source.is_export)
    news = chain(_of_chats(inputs[0], conversations), _of_memories(inputs, memories))
    for field, heading, own, words in news:
        getattr(account, field).append(own)
        account.news[heading] = account.news.get(heading, 0) + 1
        if words and account.news[heading] <= _EXAMPLES:
            account.examples.setdefault(heading, []).append(words)


def _of_chats(oldest: MergeInput, chats: Conversations) -> Iterator[News]:
    counts = {
        chats.destinations[oldest.lineage, chat.entry["id"]].id: (
            chat.stored.outline.message_count if chat.file else chat.entry.get("message_count")
        )
        for chat in oldest.chats
    }
    for own, entry in reversed(chats.index.items()):
        if own not in counts:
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
