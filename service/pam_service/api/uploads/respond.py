"""Answers an upload: with a job that makes a file, or else with the result itself."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial

from pam_core.dispatch.operation import Operation
from pam_service.api import answers
from pam_service.api.answers import Answer
from pam_service.api.problems import problem_response
from pam_service.api.queries import FileUploadQuery, ReportUploadQuery, UploadQuery
from pam_service.api.state import ApiRequest
from pam_service.api.uploads.submission import Submission
from pam_service.jobs.results import Formatted

# Short of the minute after which most gateways give up on a silent answer.
_DOWNLOAD_WAIT_SECONDS = 50


async def respond(request: ApiRequest, operation: Operation) -> Answer:
    upload, prefix = Submission(request, operation), request.context.prefix
    if (result := await _result_at_once(request, operation, upload)) is not None:
        return answers.result_answer(result, fail=_asks_to_fail(upload.arguments.query))
    job = await upload.run_as_job()
    query = upload.arguments.query
    has_ended = bool(query.wait) and job.ended
    if isinstance(query, FileUploadQuery):
        if query.download:
            return answers.download_redirect(
                job, prefix, _DOWNLOAD_WAIT_SECONDS, query.allow_invalid
            )
        return answers.submitted_answer(job, prefix, 200 if has_ended else 202)
    if not has_ended:
        return answers.submitted_answer(job, prefix, 202)
    jobs, stream = request.app_state.jobs, None
    request.context.job_id = job.id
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
