"""The replies that several routes share, with their examples."""

from datetime import UTC, datetime
from typing import Any

from pam_core.report_formats import MEDIA_TYPES
from pam_schemas import problem_types
from pam_schemas.job import Job
from pam_schemas.progress import Progress
from pam_schemas.rendering import Rendering
from pam_schemas.report import Finding, Report, Summary
from pam_service.api.answers import INCLUDED_HEADER, LEFT_OUT_HEADER, SKIPPED_HEADER
from pam_service.api.openapi.contract import Reply
from pam_service.jobs.records import links_of

JSON = "application/json"

_JOB_ID = "5f0c1e7ab2d94c6e8a3b7d1f9e2c4a60"
_RUNNING_JOB = Job(
    id=_JOB_ID,
    kind="convert",
    status="running",
    progress=Progress("converting", 52_428_800, 99_398_148, 1050),
    created_at=datetime(2026, 6, 1, 9, 30, 0, tzinfo=UTC),
    started_at=datetime(2026, 6, 1, 9, 30, 1, tzinfo=UTC),
    finished_at=None,
    expires_at=None,
    error=None,
    links=links_of("", _JOB_ID, "convert"),
)
_INVALID_REPORT = Report(
    valid=False,
    kind="memory-store",
    errors=[
        Finding(
            code="content-hash",
            message="The hash of memory 'm1' does not match its content.",
            hint="If you edited the content, let repair correct the hash.",
            file="memory-store.json",
            pointer="/memories/1/content_hash",
            line=31,
            column=20,
        )
    ],
    warnings=[],
    notes=[],
    counts={"content-hash": 1},
    summary=Summary(files=1, memories=3, memories_by_type={"fact": 3}),
)
_REPORT_BODIES = {
    JSON: Report,
    MEDIA_TYPES["text"]: str,
    MEDIA_TYPES["sarif"]: dict[str, Any],
    MEDIA_TYPES["junit"]: str,
}
_LOCATION = {"Location": "The path of the job."}

REPORT = Reply("The report, valid or not.", _REPORT_BODIES, example=_INVALID_REPORT)
FAILING_REPORT = Reply("With `fail=true`: the report is not valid.", _REPORT_BODIES)
RENDERING = Reply(
    "The text, or with `format=json` the text and its counts.",
    {JSON: Rendering, "text/plain": str},
    {
        INCLUDED_HEADER: "How many memories the text holds.",
        LEFT_OUT_HEADER: "How many did not fit within `max_chars`.",
        SKIPPED_HEADER: "How many are not active, not valid now or not exportable.",
    },
)
JOB = Reply("The job as it stands.", {JSON: Job}, example=_RUNNING_JOB)
ACCEPTED_JOB = Reply("The work goes on as this job.", {JSON: Job}, _LOCATION, _RUNNING_JOB)
FILE_JOB_REPLIES = {
    200: Reply("The job ended within `wait`. Its `status` tells how.", {JSON: Job}, _LOCATION),
    202: ACCEPTED_JOB,
    303: Reply(
        "With `download=true`: follow the redirects to the file.",
        {JSON: Job},
        {"Location": "The path of the file, with `wait`."},
    ),
}
REPORT_REPLIES = {200: REPORT, 202: ACCEPTED_JOB, 422: FAILING_REPORT}
TEXT_REPLIES = {200: RENDERING, 202: ACCEPTED_JOB}

JOB_PROBLEMS = (
    problem_types.JOB_NOT_FOUND,
    problem_types.NOT_FOUND,
    problem_types.QUEUE_UNAVAILABLE,
)
RESULT_PROBLEMS = (
    *JOB_PROBLEMS,
    problem_types.JOB_NOT_FINISHED,
    problem_types.JOB_FAILED,
    problem_types.STORAGE_UNAVAILABLE,
    problem_types.STORED_FILE_UNREADABLE,
)
