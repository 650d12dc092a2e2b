"""A conversion's account of what it read, wrote and left."""

from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType


class ImporterUse(Struct):
    """An importer version, and how many files of the upload it read."""

    provider: Annotated[str, Meta(examples=["chatgpt"])]
    version: Annotated[str, Meta(examples=["chatgpt-importer/2026.06"])]
    files: int


class SkipReason(Struct):
    """Why some records are not in the result."""

    kind: Annotated[str, Meta(examples=["memories"])]
    reason: Annotated[str, Meta(examples=["the same content was already written"])]
    count: int
    names: Annotated[
        list[str] | UnsetType,
        Meta(description="In a conversion with `explain`: the first 100 titles, texts or places."),
    ] = UNSET


class SkippedLine(Struct):
    """A line of a list of memories that gave none."""

    file: str
    reason: str
    text: str


class UnlinkedAttachment(Struct):
    """A file that is in the bundle though no message refers to it."""

    ref: Annotated[str, Meta(description="Its path in the bundle.")]
    name: Annotated[str | None, Meta(description="Its name in the export.")]


class Conversion(Struct):
    """For each kind of record, `read` is `written` plus `skipped`."""

    importers: list[ImporterUse]
    read: dict[str, int]
    written: dict[str, int]
    skipped: dict[str, int]
    skip_reasons: list[SkipReason]
    unlinked_attachments: list[UnlinkedAttachment]
    files_left_alone: Annotated[
        list[str], Meta(description="The first 1,000 files from which nothing was taken.")
    ]
    files_left_alone_total: int
    skipped_lines: Annotated[
        list[SkippedLine], Meta(description="With `explain`: the first 1,000.")
    ] = []
