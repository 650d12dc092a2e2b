"""Arranges a conversation's messages as a tree, and finds its active branch."""

from collections.abc import Container, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

from pam_core.model.conversation import Conversation, Message
from pam_core.spec.instants import epoch_seconds

# Where providers name the message that was on screen, in a chat's `raw_metadata`.
_PLACES = (
    ("current_node",),
    ("current_message_id",),
    ("current_leaf_message_uuid",),
    ("leaf_response_id",),
    ("conversation", "leaf_response_id"),
    ("chat", "history", "currentId"),
    ("history", "currentId"),
)


class Tree:
    """Without any links, messages follow one another. One whose parent is missing is a root."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        messages = conversation.messages
        self._parents: dict[str, Message] = {}
        # By the parent's id, in the order of the file. The roots are under None.
        self.children: dict[str | None, list[Message]] = {}
        if any(message.parent_id for message in messages):
            by_id = {message.id: message for message in messages}
            self._parents = {m.id: by_id[m.parent_id] for m in messages if m.parent_id in by_id}
        elif not self._follow_children():
            self._parents = {second.id: first for first, second in pairwise(messages)}
        for message in messages:
            parent = self._parents.get(message.id)
            self.children.setdefault(parent.id if parent else None, []).append(message)

    def _follow_children(self) -> bool:
        """Find the parents from `children_ids`, but for backward links, which could form a loop."""
        places = {message.id: place for place, message in enumerate(self._conversation.messages)}
        for message in self._conversation.messages:
            later = (own for own in message.children_ids if places.get(own, 0) > places[message.id])
            self._parents |= dict.fromkeys(later, message)
        return bool(self._parents)

    def parent(self, message: Message) -> Message | None:
        return self._parents.get(message.id)

    def descend(self, start: Message | None = None) -> list[Message]:
        """Give the message and all below it, or else every message, depth first."""
        ordered, waiting = [], [start] if start else self.children.get(None, [])[::-1]
        while waiting:
            ordered.append(message := waiting.pop())
            waiting += self.children.get(message.id, ())[::-1]
        return ordered

    @cached_property
    def active(self) -> list[Message]:
        """Give the branch that was on screen if the export says so, and else the newest.

        A choice that has replies, as after a merge, is followed to the newest leaf below it.
        """
        messages = self._conversation.messages
        if len(self.children) == len(messages):  # no message has a sibling
            return self.descend()
        return self.branch_through(self._chosen())

    def branch_through(self, message: Message | None) -> list[Message]:
        """Give the branch to the newest leaf below the message, or else to the newest of all."""
        messages, below = self._conversation.messages, {m.id for m in self.descend(message)}
        leaves = [m for m in reversed(messages) if m.id in below and m.id not in self.children]
        branch = [max(leaves, key=lambda leaf: epoch_seconds(leaf.created_at))]
        while parent := self.parent(branch[-1]):
            branch.append(parent)
        return branch[::-1]

    def _chosen(self) -> Message | None:
        for _, value in choices_in(self._conversation.metadata()):
            for message in reversed(self._conversation.messages):
                if str(value) in (message.id, message.provider_message_id):
                    return message
        return None


def relinked(messages: list[Message], gone: Container[str] = ()) -> list[Message]:
    """Link each message that stays to its nearest ancestor that does. Parents must come first."""
    nearest: dict[str | None, str | None] = {}
    children: dict[str | None, list[str]] = {}
    for message in messages:
        parent = message.parent_id = nearest.get(message.parent_id)
        nearest[message.id] = parent if message.id in gone else message.id
        if message.id not in gone:
            children.setdefault(parent, []).append(message.id)
    for message in messages:
        message.children_ids = tuple(children.get(message.id, ()))
    return [message for message in messages if message.id not in gone]


def choices_in(raw_metadata: Any) -> Iterator[tuple[tuple[str, ...], str | int]]:
    """Give each named message with its path. The first that names a known message counts."""
    for path in _PLACES:
        value = raw_metadata
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        if isinstance(value, str | int):
            yield path, value
