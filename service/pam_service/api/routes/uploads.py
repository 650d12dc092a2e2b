"""The routes that take an upload: one for each operation in the table."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial

from litestar import post
from litestar.handlers import HTTPRouteHandler

from pam_core.dispatch.operation import Operation
from pam_core.dispatch.table import SERVED
from pam_schemas import problem_types
from pam_schemas.report import Report
from pam_service.api import answers
from pam_service.api.answers import Answer
from pam_service.api.openapi import replies
from pam_service.api.openapi.contract import Contract
from pam_service.api.problems import problem_response
from pam_service.api.queries import FileUploadQuery, ReportUploadQuery, UploadQuery, upload_query
from pam_service.api.state import ApiRequest
from pam_service.api.uploads.submission import Submission
from pam_service.jobs.results import Formatted

# Short of the minute after which most gateways give up on a silent answer.
_DOWNLOAD_WAIT_SECONDS = 50
_AS_A_JOB = "If the work outlasts `wait`, the answer is a job; `wait=0` always gives one."
_CONVERSION_PROBLEMS = (
    problem_types.EXPORT_INCOMPLETE,
    problem_types.EXPORT_EMPTY,
    problem_types.OWNER_AMBIGUOUS,
    problem_types.BASE_MISMATCH,
)


def _handler(operation: Operation) -> HTTPRouteHandler:
    async def handle(request: ApiRequest) -> Answer:
        return await _respond(request, operation)

    # The OpenAPI document takes these for the route's id, summary and description.
    handle.__name__ = operation.name
    more = "" if operation.writes else _AS_A_JOB
    handle.__doc__ = f"{operation.summary}.\n\n{operation.description} {more}".strip()
    return post(f"/{operation.name}", contract=_contract(operation))(handle)


def _contract(operation: Operation) -> Contract:
    problems = []
    if "sign" in operation.options.__struct_fields__:
        problems.append(problem_types.SIGNING_KEY_UNUSABLE)
    if operation.writes:
        answers = replies.FILE_JOB_REPLIES
    else:
        answers = replies.REPORT_REPLIES if operation.result is Report else replies.TEXT_REPLIES
        # The failure of the job is then the failure of the request.
        problems += [problem_types.WORKER_LOST]
        if operation.reads != "upload":
            problems += [problem_types.INPUT_INVALID, problem_types.ARCHIVE_UNREADABLE]
        if operation.takes_exports:
            problems += _CONVERSION_PROBLEMS
    return Contract(answers, upload_query(operation), operation.options, problems=tuple(problems))


async def _respond(request: ApiRequest, operation: Operation) -> Answer:
    """Answers with a job that makes a file, or else with the result itself."""
    upload = Submission(request, operation)
    if (result := await _result_at_once(request, operation, upload)) is not None:
        return answers.result_answer(result, fail=_asks_to_fail(upload.arguments.query))
    job = await upload.run_as_job()
    query = upload.arguments.query
    has_ended = bool(query.wait) and job.ended
    if isinstance(query, FileUploadQuery) and query.download:
        return answers.download_redirect(job, _DOWNLOAD_WAIT_SECONDS, query.allow_invalid)
    if isinstance(query, FileUploadQuery) or not has_ended:
        return answers.json_answer(job, 200 if has_ended else 202, {"Location": job.links.self})
    jobs, stream = request.app_state.jobs, None
    request.context.subject_id = job.id
    request.context.result = "report" if operation.result_name == "report" else "text"
    try:
        if job.error:
            return problem_response(request.context, job.error)
        output = operation.result_name
        result, stream = await jobs.result(job.id, request.caller, output, query.format)
        stream = stream and _followed_by(partial(upload.forget, job), stream)
        return answers.result_answer(result, stream, fail=_asks_to_fail(query))
    finally:
        if stream is None:
            await upload.forget(job)


async def _result_at_once(
    request: ApiRequest, operation: Operation, upload: Submission
) -> Formatted | None:
    if operation.writes or operation.queue != "validations":
        return None
    state = request.app_state
    if not (files := await upload.read_if_small(state.settings.inline_validation_bytes)):
        return None
    query, options = upload.arguments.query, upload.arguments.options()
    assert not isinstance(query, FileUploadQuery)
    return await state.jobs.small_requests.perform(
        request.caller.account, query.wait, operation.name, files, options, query.format
    )


def _asks_to_fail(query: UploadQuery) -> bool:
    return isinstance(query, ReportUploadQuery) and query.fail


async def _followed_by(
    step: Callable[[], Awaitable[None]], stream: AsyncIterator[bytes]
) -> AsyncIterator[bytes]:
    try:
        async for piece in stream:
            yield piece
    finally:
        await asyncio.shield(step())  # also when the client hangs up


HANDLERS = list(map(_handler, SERVED.values()))
