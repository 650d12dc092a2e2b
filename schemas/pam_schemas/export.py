"""An export's account of what it wrote, and of what its destination cannot hold."""

from typing import Annotated

from msgspec import Meta, Struct

from pam_schemas.conversion import SkipReason

# By the extension of a result's name.
MEDIA_TYPES = {
    ".json": "application/json",
    ".jsonl": "application/jsonl",
    ".zip": "application/zip",
}


class Export(Struct):
    """Each conversation, message, memory and attachment of the input is written or skipped."""

    to: Annotated[str, Meta(examples=["open-webui"])]
    file_name: Annotated[str, Meta(description="That of the download.", examples=["chats.json"])]
    media_type: str
    files: Annotated[int, Meta(description="How many files the result has.")]
    written: dict[str, int]
    skipped: dict[str, int]
    skip_reasons: list[SkipReason]
    how_to_import: str
    with_secrets: Annotated[
        dict[str, list[str]],
        Meta(
            description="What left with a key or password in it: the ids of `conversations` and "
            "`memories`, and the paths of `attachments` in the bundle."
        ),
    ] = {}
    skipped_in: Annotated[
        dict[str, list[str]],
        Meta(description="By reason, the ids of the first 1,000 conversations that it concerns."),
    ] = {}
