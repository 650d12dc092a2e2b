"""Checks a conversation's tree of messages, and takes its outline on the way."""

from collections.abc import Iterator
from typing import Any

from pam_core.documents.reading import Batch
from pam_core.reporting.rules import Fault, Rule, quoted
from pam_core.validation.facts import ConversationFacts, Ids
from pam_core.validation.malformed import MALFORMED
from pam_core.validation.outlines import Outliner
from pam_core.validation.rules.lifecycle import check_update_time

CYCLE = Rule(
    "dag-cycle",
    "error",
    summary="Following parent_id from a message leads back to it.",
    hint="Set the parent_id of the earliest of these messages to null, or to its real parent.",
)
UNKNOWN_MESSAGE = Rule(
    "dag-unknown-message",
    "warning",
    summary="A message's parent or child is not in the conversation.",
    hint="Add that message, or link past it. A first message has a parent_id of null.",
)
MISMATCH = Rule(
    "dag-mismatch",
    "warning",
    summary="parent_id and children_ids disagree.",
    hint="List in children_ids exactly the messages whose parent_id names this one. Repair "
    "rebuilds the lists.",
)


class ConversationCheck:
    def __init__(self, conversation: dict[str, Any], *, is_masked: bool) -> None:
        self._conversation = conversation
        self._ids = Ids(conversation, "messages")
        self._parents: list[Any] = []
        self._children: list[Any] = []
        self._outliner = None if is_masked else Outliner()

    def add(self, batch: Batch, masked: list[Any]) -> Iterator[Fault]:
        if batch.faults:
            self._outliner = None
        elif self._outliner:
            self._outliner.add(batch)
        if batch.field == "messages":
            yield from self._ids.add(masked)
            self._parents += [message.get("parent_id") for message in masked]
            self._children += [message.get("children_ids", ()) for message in masked]

    def finish(self) -> Iterator[Fault]:
        yield from check_update_time(self._conversation["temporal"])
        in_cycles: set[int] = set()
        for cycle in self._cycles():
            in_cycles.update(cycle)
            first = min(cycle)
            message = (
                f"Message {self._ids.name(first)} is its own ancestor, in a cycle of {len(cycle)}."
            )
            yield CYCLE.at("messages", first, "parent_id", message=message)
        answered: set[int] = set()
        yield from self._check_children(answered, in_cycles)
        yield from self._check_parents(answered | in_cycles)

    @property
    def facts(self) -> ConversationFacts:
        conversation = self._conversation
        return ConversationFacts(
            id=conversation["id"],
            platform=conversation["provider"]["name"],
            message_count=None if conversation["messages"] is MALFORMED else len(self._parents),
            lists_children_once=self._lists_each_child_once(),
            outline=self._outliner.finish(conversation) if self._outliner else None,
        )

    def _lists_each_child_once(self) -> bool:
        """This also holds without any lists. Mending would change every other valid form."""
        parents, children = self._parents, self._children
        listed = sum(map(len, filter(None, children)))
        return listed == len(parents) - parents.count(None) or children.count(()) == len(children)

    def _cycles(self) -> Iterator[list[int]]:
        parents = list(map(self._ids.first_index.get, self._parents))
        reached_from: dict[int, int] = {}
        for start, parent in enumerate(parents):
            # Every cycle has a message whose parent does not stand before it.
            if parent is None or parent < start:
                continue
            trail: list[int] = []
            index: int | None = start
            while index is not None and index not in reached_from:
                reached_from[index] = start
                trail.append(index)
                index = parents[index]
            if index is not None and reached_from[index] == start:
                yield trail[trail.index(index) :]

    def _check_children(self, answered: set[int], in_cycles: set[int]) -> Iterator[Fault]:
        """Add to `answered` each message that its parent lists."""
        ids, parents, first_index = self._ids, self._parents, self._ids.first_index
        is_linear = parents.count(None) == len(parents)
        for index, (own_id, children) in enumerate(zip(ids.in_order, self._children, strict=True)):
            for position, child in enumerate(children):
                child_index = first_index.get(child)
                if child_index is not None and parents[child_index] == own_id:
                    answered.add(child_index)
                    continue
                path = ("messages", index, "children_ids", position)
                if child_index is None:
                    yield from self._unknown(child, *path)
                elif is_linear or child_index in in_cycles or not self._is_clear(own_id, child):
                    continue
                elif (parent := parents[child_index]) is None or parent in first_index:
                    yield MISMATCH.at(
                        *path,
                        message=f"Message {quoted(own_id)} lists the child {quoted(child)}, whose "
                        "parent_id does not name it.",
                    )

    def _check_parents(self, settled: set[int]) -> Iterator[Fault]:
        lists_children = any(self._children)
        unreadable_lists: dict[int, bool] = {}
        for index, parent in enumerate(self._parents):
            if parent is None or index in settled:
                continue
            parent_index, own_id = self._ids.first_index.get(parent), self._ids.in_order[index]
            if parent_index is None:
                yield from self._unknown(parent, "messages", index, "parent_id")
            elif lists_children and self._is_clear(own_id, parent):
                if parent_index not in unreadable_lists:
                    siblings = self._children[parent_index]
                    unreadable_lists[parent_index] = siblings is MALFORMED or MALFORMED in siblings
                if not unreadable_lists[parent_index]:
                    yield MISMATCH.at(
                        *("messages", index, "parent_id"),
                        message=f"Message {quoted(own_id)} has the parent {quoted(parent)}, whose "
                        "children_ids does not list it.",
                    )

    def _is_clear(self, *ids: str) -> bool:
        """Tell whether each of these ids is well-formed and means one message."""
        return all(ids) and self._ids.repeated.isdisjoint(ids)

    def _unknown(self, message_id: Any, *path: str | int) -> Iterator[Fault]:
        if message_id is not MALFORMED:
            yield UNKNOWN_MESSAGE.at(
                *path,
                message=f"There is no message {quoted(message_id)} in the conversation.",
                severity=None if self._ids.complete else "note",
            )
