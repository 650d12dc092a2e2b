"""Jobs and their results."""

from typing import Any, Literal

from litestar import Response, delete, get, head
from litestar.params import FromPath

from pam_schemas import problem_types
from pam_schemas.export import MEDIA_TYPES
from pam_schemas.job import Job, JobPage
from pam_service.api import answers
from pam_service.api.answers import Answer
from pam_service.api.downloads import (
    DOWNLOAD_PROBLEMS,
    RANGE_HEADERS,
    download_answer,
    download_replies,
)
from pam_service.api.openapi import replies
from pam_service.api.openapi.contract import Contract, Reply
from pam_service.api.openapi.replies import JOB_PROBLEMS, RESULT_PROBLEMS
from pam_service.api.queries import (
    DownloadQuery,
    PageQuery,
    RenderingQuery,
    ReportQuery,
    WaitQuery,
)
from pam_service.api.state import ApiRequest
from pam_service.jobs import ServiceError


def _download_contract(what: str, *media_types: str) -> Contract:
    redirect = Reply(
        "With `wait`: the job is still running, so ask again.",
        {replies.JSON: Job},
        {"Location": "This same path."},
    )
    return Contract(
        download_replies(what, *media_types) | {303: redirect},
        DownloadQuery,
        request_headers=RANGE_HEADERS,
        problems=(*RESULT_PROBLEMS, *DOWNLOAD_PROBLEMS),
    )


_BUNDLE_CONTRACT = _download_contract("bundle", MEDIA_TYPES[".zip"])
_EXPORT_CONTRACT = _download_contract("file", *MEDIA_TYPES.values())


@get(
    "/jobs",
    contract=Contract(
        {200: Reply("A page of jobs, newest first.", {replies.JSON: JobPage})},
        PageQuery,
        problems=(problem_types.QUEUE_UNAVAILABLE,),
    ),
)
async def list_jobs(request: ApiRequest) -> Answer:
    """List your jobs.

    Offered only where callers are identified, by a key, a token or a gateway.
    """
    query = request.read_query(PageQuery)
    if request.caller.name is None:
        raise ServiceError(
            problem_types.FORBIDDEN,
            "Jobs are listed only where callers are identified (PAM_AUTH). "
            "Keep the id that each upload is answered with.",
        )
    page = await request.app_state.jobs.page(request.caller, query.limit, query.cursor)
    return answers.json_answer(page)


@get("/jobs/{id:str}", contract=Contract({200: replies.JOB}, WaitQuery, problems=JOB_PROBLEMS))
async def get_job(request: ApiRequest, id: FromPath[str]) -> Answer:
    """Get a job.

    With `wait`, the answer comes as soon as the job ends, so there is no need to poll quickly.
    """
    wait = request.read_query(WaitQuery).seconds
    return answers.json_answer(await request.app_state.jobs.get(id, request.caller, wait))


@delete(
    "/jobs/{id:str}", contract=Contract({204: Reply("The job is gone.")}, problems=JOB_PROBLEMS)
)
async def delete_job(request: ApiRequest, id: FromPath[str]) -> None:
    """Delete a job.

    Stops the job if it is running, and erases its upload and its results.
    """
    await request.app_state.jobs.delete(id, request.caller)


@get(
    "/jobs/{id:str}/report",
    contract=Contract(
        {200: replies.REPORT, 422: replies.FAILING_REPORT}, ReportQuery, problems=RESULT_PROBLEMS
    ),
)
async def get_report(request: ApiRequest, id: FromPath[str]) -> Answer:
    """Get a job's report.

    It judges the bundle that was made or exported, and tells what was done.
    """
    query = request.read_query(ReportQuery)
    await _wait_if_asked(request, id, query)
    report = await request.app_state.jobs.result(id, request.caller, "report", query.format)
    return answers.result_answer(*report, fail=query.fail)


@get(
    "/jobs/{id:str}/text",
    contract=Contract({200: replies.RENDERING}, RenderingQuery, problems=RESULT_PROBLEMS),
)
async def get_text(request: ApiRequest, id: FromPath[str]) -> Answer:
    """Get a render job's text."""
    query = request.read_query(RenderingQuery)
    await _wait_if_asked(request, id, query)
    text = await request.app_state.jobs.result(id, request.caller, "rendering", query.format)
    return answers.result_answer(*text)


@get("/jobs/{id:str}/bundle", contract=_BUNDLE_CONTRACT)
async def get_bundle(request: ApiRequest, id: FromPath[str]) -> Response[Any]:
    """Download a job's bundle.

    With `wait`, this redirects to itself for as long as the job runs, so a client that follows
    redirects ends up with the bundle. A bundle that is not valid needs `allow_invalid`.
    """
    return await _file_answer(request, id, "bundle")


@head("/jobs/{id:str}/bundle", contract=_BUNDLE_CONTRACT)
async def head_bundle(request: ApiRequest, id: FromPath[str]) -> Response[None]:
    """Get a bundle's size and ETag."""
    return await _file_answer(request, id, "bundle")


@get("/jobs/{id:str}/export", contract=_EXPORT_CONTRACT)
async def get_export(request: ApiRequest, id: FromPath[str]) -> Response[Any]:
    """Download an export job's result.

    Its media type and file name depend on the destination. `wait` and `Range` work as for a bundle.
    """
    return await _file_answer(request, id, "export")


@head("/jobs/{id:str}/export", contract=_EXPORT_CONTRACT)
async def head_export(request: ApiRequest, id: FromPath[str]) -> Response[None]:
    """Get an export's size, media type and ETag."""
    return await _file_answer(request, id, "export")


async def _wait_if_asked(request: ApiRequest, job_id: str, query: WaitQuery) -> Job | None:
    if not query.wait:
        return None
    return await request.app_state.jobs.get(job_id, request.caller, wait=query.seconds)


async def _file_answer(
    request: ApiRequest, job_id: str, output: Literal["bundle", "export"]
) -> Response[Any]:
    query = request.read_query(DownloadQuery)
    job = await _wait_if_asked(request, job_id, query)
    if job and not job.ended and getattr(job.links, output):
        return answers.download_redirect(job, query.seconds, query.allow_invalid)
    file = await request.app_state.jobs.download(
        job_id, request.caller, output, query.allow_invalid
    )
    return download_answer(request, file)
