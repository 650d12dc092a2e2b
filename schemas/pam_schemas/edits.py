"""A person's corrections to their memories."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from pam_schemas.documents import MemoryType


class Edit(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """Without an `id`, it adds a memory."""

    id: Annotated[
        str | None, Meta(description="A memory's id, or a unique start of six characters or more.")
    ] = None
    type: Annotated[MemoryType | None, Meta(description="The type of the new words.")] = None
    content: Annotated[
        str | None, Meta(description="The words to add, or to put in that memory's place.")
    ] = None
    status: Annotated[
        Literal["active", "retracted"] | None, Meta(description="Restores or retracts the memory.")
    ] = None
    pinned: Annotated[
        bool | None, Meta(description="A pinned memory is the last to be left out of a text.")
    ] = None

    def __post_init__(self) -> None:
        if self.content is None and (self.id is None or self.type):
            raise ValueError("The edit has no `content`")
        if self.content is None and self.status is None and self.pinned is None:
            raise ValueError("The edit has none of `content`, `status` and `pinned`")
        if self.content is not None and self.status == "retracted":
            raise ValueError("The edit both gives new words and retracts")


class Edited(Struct):
    """What the edits did."""

    ids: Annotated[
        list[str], Meta(description="For each edit, its memory. After a rewording, the new one.")
    ]
    added: Annotated[list[str], Meta(description="The memories that are new, or current again.")]
    retired: Annotated[list[str], Meta(description="The memories that are no longer current.")]
