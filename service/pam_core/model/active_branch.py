"""Finds the message that was on screen, which providers name in a chat's `raw_metadata`."""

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
    """Give each named message with its path. The first that names a known message counts."""
    for path in _PLACES:
        value = raw_metadata
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        if isinstance(value, str | int):
            yield path, value
