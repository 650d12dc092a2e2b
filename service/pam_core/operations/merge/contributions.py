"""Counts for each input what only it had, what it shared, and what it extended."""

from collections.abc import Collection

from pam_core.editing.items import fingerprint
from pam_core.editing.life import LIFE
from pam_core.model import Json
from pam_core.operations.merge.inputs import MergeInput
from pam_core.operations.merge.items import LocatedItem
from pam_schemas.changes import Overlap

# Where and when a memory was found differs from export to export, and adds nothing to it.
_CIRCUMSTANCES = {
    *("id", "content", "provenance", "embedding_ref"),
    *("created_at", "updated_at", "superseded_by", "origins", "raw_metadata", LIFE),
}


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
