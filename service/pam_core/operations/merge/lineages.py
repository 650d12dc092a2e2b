"""Applies incremental exports to their bases (§16.3)."""

import heapq

from pam_core.bundles.fragment import note_in
from pam_core.errors import BaseMismatch
from pam_core.operations.merge.inputs import MergeInput, instant
from pam_core.operations.merge.items import LocatedItem
from pam_core.reporting.rules import quoted


class Lineage:
    """A full export with the deltas that follow it. Within it, an id means one thing."""

    def __init__(self, base: MergeInput) -> None:
        self.inputs: list[MergeInput] = []
        self.memories: dict[str, LocatedItem] = {}
        self.relations: dict[str, LocatedItem] = {}
        self.embeddings: dict[str, LocatedItem] = {}  # by memory id
        # Every state of each memory that has more than one.
        self._states: dict[str, list[LocatedItem]] = {}
        self.apply(base)

    @property
    def base_id(self) -> str | None:
        """The `export_id` of the full export with which it began, once it has taken a delta."""
        base = self.inputs[0].store
        return note_in(base, "base") or (_first_id(self.inputs[0]) if self.inputs[1:] else None)

    @property
    def latest(self) -> MergeInput:
        return next(source for source in reversed(self.inputs) if not self._is_behind(source))

    def _is_behind(self, source: MergeInput) -> bool:
        """Tell whether an earlier merge has already taken the base past this delta's date."""
        base = self.inputs[0]
        names_first = source.store.get("base_export_id") == (note_in(base.store, "base") or "")
        return names_first and instant(source.date) < instant(base.date)

    def apply(self, source: MergeInput) -> None:
        self.inputs.append(source)
        source.lineage, is_behind = self, self._is_behind(source)
        for item in source.memories:
            if known := self.memories.get(item.key):
                self._states.setdefault(item.key, [known]).append(item)
                if is_behind:
                    continue
                message = f"Memory {quoted(item.key)} replaces its earlier state."
                item.log.add("memory-replaced", message, *item.path)
                if known.read()["content_hash"] != item.read()["content_hash"]:
                    self._drop_embedding(item.key)
            self.memories[item.key] = item
        self.relations.update((item.key, item) for item in source.relations)
        self.embeddings.update((item.key, item) for item in source.embeddings)

    def states_of(self, memory_id: str) -> list[LocatedItem]:
        """The memory in each input that has it."""
        return self._states.get(memory_id) or [self.memories[memory_id]]

    def merged_id(self, memory_id: str) -> str | None:
        """Give what the result calls one of its memories."""
        item = self.memories.get(memory_id)
        return item.merged_id if item else None

    def release_items(self) -> None:
        """Once they are merged, their memory is better spent on checking the result."""
        self.memories, self.relations, self.embeddings, self._states = {}, {}, {}, {}
        for source in self.inputs:
            source.memories, source.relations, source.embeddings, source.chats = [], [], [], []
            source.store.pop("conversations_index", None)

    def _drop_embedding(self, memory_id: str) -> None:
        if stale := self.embeddings.pop(memory_id, None):
            message = "A later export reworded the embedding's memory, so it no longer fits."
            stale.log.add("embedding-removed", message, *stale.path)


def find_lineages(inputs: list[MergeInput]) -> list[Lineage]:
    """`inputs` come oldest first. A delta follows its base, and else the order of dates."""
    lineages = [Lineage(source) for source in inputs if not source.is_delta]
    waiting: dict[str | None, list[int]] = {}
    for position, source in enumerate(inputs):
        if source.is_delta:
            waiting.setdefault(source.store.get("base_export_id"), []).append(position)
    ready: list[tuple[int, int]] = []

    def release(export_id: str | None, lineage_number: int) -> None:
        for position in waiting.pop(export_id or "", []):
            heapq.heappush(ready, (position, lineage_number))

    # Where two bases share an export id, the later one takes the deltas.
    for number in reversed(range(len(lineages))):
        release(lineages[number].inputs[0].store.get("export_id"), number)
        release(_first_id(lineages[number].inputs[0]), number)
    for number in reversed(range(len(lineages))):
        release(lineages[number].base_id, number)
    while ready:
        position, number = heapq.heappop(ready)
        lineages[number].apply(inputs[position])
        release(inputs[position].store.get("export_id"), number)
        release(_first_id(inputs[position]), number)
    if waiting:
        raise _without_base(inputs[min(min(positions) for positions in waiting.values())])
    return lineages


def _first_id(source: MergeInput) -> str | None:
    """Give the id that the export had before it was edited, since its deltas name that one."""
    return note_in(source.store, "edited") or source.store.get("export_id")


def _without_base(delta: MergeInput) -> BaseMismatch:
    name = quoted(delta.bundle.name)
    if base := delta.store.get("base_export_id"):
        return BaseMismatch(
            f"{name} is an incremental export on top of export {quoted(base)}, which is neither "
            "among the full exports nor follows from one. Send that export too."
        )
    return BaseMismatch(
        f"{name} is an incremental export that names no base. Set its base_export_id to the "
        "export_id of the export that it follows."
    )
