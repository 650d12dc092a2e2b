"""A job as its caller sees it."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from pam_schemas.problem import Problem
from pam_schemas.progress import Progress

# The name of an operation. Later releases add to them.
JobKind = str
JobStatus = Literal["queued", "running", "succeeded", "failed"]
Instant = Annotated[datetime, Meta(tz=True)]

_EXAMPLE_ID = "5f0c1e7ab2d94c6e8a3b7d1f9e2c4a60"


class JobLinks(Struct, frozen=True):
    """Paths of the job and its results. Null where this kind of job has no such result."""

    self: Annotated[str, Meta(examples=[f"/v1/jobs/{_EXAMPLE_ID}"])]
    report: Annotated[str | None, Meta(examples=[f"/v1/jobs/{_EXAMPLE_ID}/report"])]
    bundle: Annotated[str | None, Meta(examples=[f"/v1/jobs/{_EXAMPLE_ID}/bundle"])]
    text: Annotated[str | None, Meta(description="The text that a render job made.")]
    export: Annotated[str | None, Meta(description="The file that an export job made.")] = None


class Job(Struct, frozen=True):
    """Work on one upload. A job that has ended never changes."""

    id: Annotated[str, Meta(description="Cannot be guessed.", examples=[_EXAMPLE_ID])]
    kind: Annotated[JobKind, Meta(description="The route that started the job.")]
    status: Annotated[
        JobStatus, Meta(description="A validation that found errors has still `succeeded`.")
    ]
    progress: Progress
    created_at: Annotated[Instant, Meta(description="When the upload was accepted.")]
    started_at: Annotated[Instant | None, Meta(description="When a worker first took the job.")]
    finished_at: Annotated[Instant | None, Meta(description="When the job ended.")]
    expires_at: Annotated[
        Instant | None, Meta(description="When the job and its results will be erased.")
    ]
    error: Annotated[Problem | None, Meta(description="Why the job failed.")]
    links: JobLinks
    result_valid: Annotated[
        bool | None, Meta(description="The `valid` of the job's report, once it has one.")
    ] = None

    @property
    def ended(self) -> bool:
        return self.status in ("succeeded", "failed")


class JobPage(Struct, frozen=True):
    """Some of the caller's jobs, newest first."""

    jobs: list[Job]
    next_cursor: Annotated[
        str | None, Meta(description="Send as `cursor` for the next page; null on the last.")
    ]
