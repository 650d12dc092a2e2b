"""The options of `pam_core.api`. `./run references` writes this from `options.py`."""

from collections.abc import Sequence
from typing import Any, Literal, Required, TypedDict

from pam_schemas import documents, options


class Validate(TypedDict, total=False):
    deep: bool
    strict: bool
    ignore: Sequence[str]
    explain: bool


class Import(TypedDict, total=False):
    provider: str | None
    text_provider: str | None
    importer: str | None
    owner_id: str | None
    account: str | None


class Convert(Import, total=False):
    attachments: bool
    conversations: bool
    strip_ids: bool
    explain: bool
    sign: bool


class OfflineConvert(Convert, total=False):
    each_account: bool


class Repair(TypedDict, total=False):
    sign: bool


class Merge(Convert, total=False):
    redact: Sequence[options.RedactKind]
    redact_words: Sequence[str] | None


class Input(Import, total=False):
    redact: Sequence[options.RedactKind]
    redact_words: Sequence[str] | None


class Render(Input, total=False):
    target: options.RenderTarget
    types: Sequence[documents.MemoryType]
    max_chars: int | None


class Export(Input, total=False):
    to: Required[options.Destination]
    max_bytes: int | None
    max_chars: int | None
    since: str | None


class Filter(Input, total=False):
    since: str | None
    until: str | None
    platforms: Sequence[str]
    keep: Sequence[str] | None
    types: Sequence[documents.MemoryType]
    drop: Sequence[str]
    strip_ids: bool
    explain: bool
    sign: bool


class Extract(Input, total=False):
    since: str | None
    explain: bool
    sign: bool


class Edit(Input, total=False):
    edits: Required[Sequence[dict[str, Any]]]
    sign: bool


class Memories(Input, total=False):
    all: bool


class Search(Input, total=False):
    query: Required[str]
    limit: int
    offset: int
    match: Literal["best", "all"]
    by: Literal["message", "chat"]
    since: str | None
    until: str | None
    platforms: Sequence[str]
