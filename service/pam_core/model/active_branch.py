"""Where in a conversation's `raw_metadata` providers name the message that was on screen."""

from collections.abc import Iterator
from typing import Any

_PLACES = (
    ("current_node",),
    ("current_message_id",),
    ("current_leaf_message_uuid",),
    ("leaf_response_id",),
    ("conversation", "leaf_response_id"),
    ("chat", "history", "currentId"),
    ("history", "currentId"),
)


def choices_in(raw_metadata: Any) -> Iterator[tuple[tuple[str, ...], str | int]]:
    """Each with its path. The first that is the id or provider's id of a message counts."""
    for path in _PLACES:
        value = raw_metadata
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        if isinstance(value, str | int):
            yield path, value
