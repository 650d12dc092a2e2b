"""Jobs, reports and renderings as HTTP responses."""

from collections.abc import AsyncIterator
from typing import Any

import msgspec
from litestar import MediaType, Response
from litestar.response import Stream

from pam_schemas.job import Job
from pam_service.jobs.results import Formatted

INCLUDED_HEADER = "PAM-Memories-Included"
LEFT_OUT_HEADER = "PAM-Memories-Left-Out"
SKIPPED_HEADER = "PAM-Memories-Skipped"
_COUNT_HEADERS = (INCLUDED_HEADER, LEFT_OUT_HEADER, SKIPPED_HEADER)

Answer = Response[bytes]


def json_answer(value: object, status: int = 200, headers: dict[str, str] | None = None) -> Answer:
    body = msgspec.json.encode(value)
    return Response(body, status_code=status, media_type=MediaType.JSON, headers=headers)


def download_redirect(job: Job, wait: float, allow_invalid: bool) -> Answer:
    query = f"wait={wait:g}" + "&allow_invalid=true" * allow_invalid
    return json_answer(job, 303, {"Location": f"{job.links.bundle or job.links.export}?{query}"})


def result_answer(
    result: Formatted, stream: AsyncIterator[bytes] | None = None, *, fail: bool = False
) -> Response[Any]:
    status = 422 if fail and not result.valid else 200
    headers = dict(zip(_COUNT_HEADERS, map(str, result.counts or ()), strict=False))
    if stream:
        return Stream(stream, status_code=status, media_type=result.media_type, headers=headers)
    return Response(result.body, status_code=status, media_type=result.media_type, headers=headers)
