"""Defines the typed conversation, which conversion builds, steps transform and exporters read."""

from typing import Any

# A JSON object as it is written. Stores stay in this form, since a checksum covers their memories.
Json = dict[str, Any]
