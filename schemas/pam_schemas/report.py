"""The report that validating ends with, and every operation that writes files."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, field

from pam_schemas import PAM_VERSION, VERSION
from pam_schemas.advice import Advice, ExcerptLine
from pam_schemas.changes import Merge, Repair
from pam_schemas.conversion import Conversion
from pam_schemas.edits import Edited
from pam_schemas.export import Export
from pam_schemas.extraction import Extraction
from pam_schemas.filtering import Filter

ReportKind = Literal["memory-store", "conversation", "embeddings", "bundle", "unknown"]
SignatureStatus = Literal["absent", "verified", "invalid", "unreadable", "unchecked"]


class Finding(Struct):
    """One fault and its place. Only an `excerpt` ever quotes memories or messages."""

    code: Annotated[str, Meta(description="The rule's code.", examples=["content-hash"])]
    message: Annotated[str, Meta(description="What is wrong.")]
    hint: Annotated[str, Meta(description="What to do about it.")]
    file: Annotated[
        str | None, Meta(description="Relative to the bundle's root; null for the whole bundle.")
    ] = None
    pointer: Annotated[
        str,
        Meta(
            description="An RFC 6901 JSON Pointer; empty for the whole document.",
            examples=["/memories/1/content_hash"],
        ),
    ] = ""
    line: Annotated[int | None, Meta(description="Counted from 1, in a JSON file.")] = None
    column: Annotated[int | None, Meta(description="Counted from 1, in characters.")] = None
    excerpt: Annotated[
        list[ExcerptLine] | UnsetType,
        Meta(description="With `explain`, for the first 20 of a code: the lines around the place."),
    ] = UNSET


class Summary(Struct):
    """What the documents hold."""

    files: int = 0
    memories: int = 0
    memories_by_type: dict[str, int] = {}
    relations: int = 0
    conversations: int = 0
    messages: int = 0
    embeddings: int = 0
    signature: SignatureStatus = "absent"


class Validator(Struct):
    """The versions of this service and of the specification it checks."""

    version: str = VERSION
    pam: str = PAM_VERSION


class Verdict(Struct):
    """Whether one of the bundles or loose files that were validated together is valid."""

    name: str
    valid: bool


class Report(Struct):
    """The verdict on a file or bundle. At most 100 findings of each code are listed."""

    valid: Annotated[bool, Meta(description="No errors, and under `strict` no warnings.")]
    kind: Annotated[ReportKind, Meta(description="What the input turned out to be.")]
    errors: list[Finding]
    warnings: list[Finding]
    notes: Annotated[
        list[Finding], Meta(description="Facts worth knowing, and checks that could not run.")
    ]
    counts: Annotated[dict[str, int], Meta(description="The exact number of findings by code.")]
    summary: Summary
    validator: Validator = field(default_factory=Validator)
    conversion: Conversion | None = None
    repair: Repair | None = None
    merge: Merge | None = None
    export: Export | None = None
    filter: Filter | None = None
    extraction: Extraction | None = None
    edit: Edited | None = None
    inputs: Annotated[
        list[Verdict] | UnsetType,
        Meta(description="If several bundles or loose files were validated: each of them."),
    ] = UNSET
    advice: Annotated[Advice | UnsetType, Meta(description="With `explain`.")] = UNSET
