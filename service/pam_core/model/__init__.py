"""Defines the typed conversation, which conversion builds, steps transform and exporters read."""

from typing import Any

# A JSON object as it is written. Stores stay in this form, since a checksum covers their memories.
Json = dict[str, Any]


def is_bio(tool: str) -> bool:
    """Tell whether it is the tool by which ChatGPT saves and forgets memories."""
    return tool.partition(".")[0] == "bio"
