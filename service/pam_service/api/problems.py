"""The one place where errors become HTTP answers."""

from typing import Any

import msgspec
import structlog
from litestar import Request, Response
from litestar.exceptions import (
    ClientException,
    MethodNotAllowedException,
    NotFoundException,
)

from pam_core.errors import ProblemError
from pam_schemas import problem_types
from pam_schemas.problem import PROBLEM_JSON, Problem
from pam_service.api.transport.context import RequestContext
from pam_service.jobs.errors import FAULT, ServiceError

# Never sent, since nobody is listening. It keeps hang-ups apart from faults, as in nginx.
CLIENT_GONE_STATUS = 499

log = structlog.get_logger()


class ClientGone(Exception):
    """The client hung up before it had its answer."""


def answer_error(request: Request[Any, Any, Any], error: Exception) -> Response[bytes]:
    context = RequestContext.of(request.scope)
    if isinstance(error, ClientGone):
        return Response(b"", status_code=CLIENT_GONE_STATUS)
    return problem_response(context, *_explain(error, request.method))


def problem_response(
    context: RequestContext, problem: Problem, headers: dict[str, str] | None = None
) -> Response[bytes]:
    context.problem_code = problem.code
    return Response(
        msgspec.json.encode(msgspec.structs.replace(problem, request_id=context.request_id)),
        status_code=problem.status,
        media_type=PROBLEM_JSON,
        headers=headers,
    )


def _explain(error: Exception, method: str) -> tuple[Problem, dict[str, str]]:
    match error:
        case ServiceError():
            return error.problem(), error.headers
        case ProblemError():
            return error.problem(), {}
        case NotFoundException():
            return Problem.of(
                problem_types.NOT_FOUND.code, "There is no such route. /docs lists them all."
            ), {}
        case MethodNotAllowedException():
            return _wrong_method(method, (error.headers or {}).get("allow", ""))
        case ClientException():  # Litestar's router raises it for this one cause
            return Problem.of(
                problem_types.HOST_NOT_ALLOWED.code, "Send a well-formed Host header."
            ), {}
    log.error("request failed", exc_info=error)
    return FAULT, {}


def _wrong_method(method: str, allowed: str) -> tuple[Problem, dict[str, str]]:
    allowed = ", ".join(sorted(allowed.split(", ")))
    detail = f"This route takes {allowed}, not {method}."
    if method == "POST":
        detail += " If curl came here by a redirect, leave out '-X POST'."
    return Problem.of(problem_types.METHOD_NOT_ALLOWED.code, detail), {"Allow": allowed}
