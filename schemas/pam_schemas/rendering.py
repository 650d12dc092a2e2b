"""Memories as text for the next assistant."""

from typing import Annotated

from msgspec import Meta, Struct


class Rendering(Struct):
    """The text, and how many of the memories that qualified are in it."""

    text: str
    included: Annotated[int, Meta(description="Memories in the text.")]
    left_out: Annotated[int, Meta(description="Memories that `max_chars` left no room for.")]
