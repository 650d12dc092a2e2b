"""Declares each route's query string as a struct, from which parsing and OpenAPI both follow."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from pam_core.dispatch.operation import Operation
from pam_schemas.options import Id, MemoryTypes, Name, ReportFormat, Since
from pam_schemas.report import Report

LONGEST_POLL_SECONDS = 60
LONGEST_UPLOAD_WAIT_SECONDS = 600

UploadWait = Annotated[
    float,
    Meta(
        ge=0,
        description="Seconds to wait for the result once the upload has arrived. "
        f"More than {LONGEST_UPLOAD_WAIT_SECONDS} counts as {LONGEST_UPLOAD_WAIT_SECONDS}.",
    ),
]
PollWait = Annotated[
    float,
    Meta(
        ge=0,
        description="Seconds to hold the answer while the job has not ended. "
        f"More than {LONGEST_POLL_SECONDS} counts as {LONGEST_POLL_SECONDS}.",
    ),
]
Filename = Annotated[
    Name | None, Meta(description="The name of a raw body's file, as reports should show it.")
]
Inputs = Annotated[
    tuple[str, ...],
    Meta(
        description="Ids of your finished resumable uploads, or of your succeeded jobs with "
        "bundles. They are read as if they were sent."
    ),
]
Format = Annotated[ReportFormat, Meta(description="The form of the report.")]
Fail = Annotated[bool, Meta(description="Send an invalid report with status 422.")]
Download = Annotated[
    bool, Meta(description="Answer with a redirect that leads to the finished file.")
]
AllowInvalid = Annotated[
    bool, Meta(description="Give a bundle that still has errors, in place of status 422.")
]
Cursor = Annotated[Name | None, Meta(description="The previous page's `next_cursor`.")]
TextFormat = Annotated[
    Literal["text", "json"], Meta(description="The text alone, or JSON with the counts too.")
]


class NoQuery(Struct, frozen=True):
    pass


class FileUploadQuery(Struct, frozen=True, kw_only=True):
    download: Download = False
    wait: UploadWait = 0
    filename: Filename = None
    input: Inputs = ()
    allow_invalid: AllowInvalid = False


class ReportUploadQuery(Struct, frozen=True, kw_only=True):
    format: Format = "json"
    fail: Fail = False
    wait: UploadWait = 30
    filename: Filename = None
    input: Inputs = ()


class TextUploadQuery(Struct, frozen=True, kw_only=True):
    format: TextFormat = "text"
    wait: UploadWait = 30
    filename: Filename = None
    input: Inputs = ()


UploadQuery = FileUploadQuery | ReportUploadQuery | TextUploadQuery


def upload_query(operation: Operation) -> type[UploadQuery]:
    """The parameters that an operation's route takes beside the operation's own options."""
    if operation.writes:
        return FileUploadQuery
    return ReportUploadQuery if operation.result is Report else TextUploadQuery


class WaitQuery(Struct, frozen=True, kw_only=True):
    wait: PollWait = 0

    @property
    def seconds(self) -> float:
        return min(self.wait, LONGEST_POLL_SECONDS)


class DownloadQuery(WaitQuery, frozen=True, kw_only=True):
    allow_invalid: AllowInvalid = False


class FileQuery(Struct, frozen=True, kw_only=True):
    allow_invalid: AllowInvalid = False


class ReportQuery(WaitQuery, frozen=True, kw_only=True):
    format: Format = "json"
    fail: Fail = False


class RenderingQuery(WaitQuery, frozen=True, kw_only=True):
    format: TextFormat = "text"


class PageQuery(Struct, frozen=True, kw_only=True):
    limit: Annotated[int, Meta(ge=1, le=200, description="The most jobs to list.")] = 50
    cursor: Cursor = None


class ListQuery(Struct, frozen=True, kw_only=True):
    limit: Annotated[int, Meta(ge=1, le=1000, description="The most items to list.")] = 100
    cursor: Cursor = None


class MemoryListQuery(ListQuery, frozen=True, kw_only=True):
    types: MemoryTypes = ()


class TranscriptQuery(Struct, frozen=True, kw_only=True):
    message: Annotated[
        Id | None, Meta(description="Give the branch through this message, not the active one.")
    ] = None
    offset: Annotated[
        Annotated[int, Meta(ge=0, le=10**9)] | None,
        Meta(description="Messages to skip. Otherwise the page is the one that holds `message`."),
    ] = None


class DigestQuery(Struct, frozen=True, kw_only=True):
    part: Annotated[int, Meta(ge=1, le=10**9, description="Counted from 1.")] = 1
    to: Annotated[
        Literal["digest", "cleanup"], Meta(description="With `cleanup`, only the memories.")
    ] = "digest"
    since: Since = None
