"""How far an operation has come."""

from typing import Annotated

from msgspec import Meta, Struct


class Progress(Struct, frozen=True):
    """How far the work has come. The total is known once archives have been opened."""

    phase: Annotated[str, Meta(examples=["converting"])]
    bytes_done: int = 0
    bytes_total: int = 0
    conversations: int = 0
