"""Checks, logs and audits every request. It is plain ASGI, to stay cheap."""

import asyncio
import logging
import re
import time
from contextlib import suppress

import structlog
from litestar import Litestar, Request
from litestar.enums import ScopeType
from litestar.types import HTTPScope, Message, Receive, Scope, Send

from pam_schemas import problem_types
from pam_service import audit
from pam_service.api.problems import problem_response
from pam_service.api.state import AppState
from pam_service.api.transport import tus
from pam_service.api.transport.context import RequestContext
from pam_service.jobs import ServiceError
from pam_service.jobs.records import is_job_id, is_upload_id

_PROBES = ("/healthz", "/readyz", "/metrics")
_RESULT_ROUTE = re.compile(r"/v1/jobs/\{id\}/(\w+)")
_ID_IN_PATH = re.compile(r"/v1/(?:jobs|uploads)/([^/]+)")
# A report that was asked to `fail` comes with 422.
_STATUSES_WITH_CONTENT = (200, 206, 422)
# An answer may set these itself.
_DEFAULT_HEADERS = {
    b"cache-control": b"no-store",
    b"content-security-policy": b"default-src 'none'; frame-ancestors 'none'",
    b"x-content-type-options": b"nosniff",
}
_SHUTTING_DOWN = ServiceError(
    problem_types.SHUTTING_DOWN,
    "The service was stopped before it could answer. Send the request again.",
    headers={"Retry-After": "5", "Connection": "close"},
)

log = structlog.get_logger()


class RequestMiddleware:
    def __init__(self, routes: Litestar, state: AppState) -> None:
        self._routes = routes
        self._state = state
        self._first_segments = {_first_segment(route.path) for route in routes.routes}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == ScopeType.HTTP:
            await self._handle(scope, receive, send)
        else:
            await self._routes(scope, receive, send)

    async def _handle(self, scope: HTTPScope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()
        context = RequestContext.begin(scope, self._state.settings)
        status = 0
        default_headers = _DEFAULT_HEADERS

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                if (route := _route_of(scope)) not in _PROBES:
                    if context.problem_code and not context.was_checked:  # it reached no handler
                        with suppress(ServiceError):
                            await self._state.access.identify(context)
                    _audit(context, scope, route, status)
                headers = default_headers | dict(message["headers"])
                message["headers"] = [
                    *headers.items(),
                    (b"x-request-id", context.request_id.encode()),
                ]
            await send(message)

        # Each request is a task with a context of its own, so nothing needs unbinding.
        structlog.contextvars.bind_contextvars(request_id=context.request_id)
        audit.current_request.set(context)
        try:
            self._state.access.check_host(context)
            self._state.access.check_site(context, scope["method"])
            if context.prefix:
                scope["path"] = self._without_prefix(scope["path"], context.prefix)
            default_headers = default_headers | tus.adapt(scope, context.headers)
            await self._routes(scope, receive, send_with_headers)
        except ServiceError as refusal:
            await _refuse(refusal, scope, receive, send_with_headers)
        except asyncio.CancelledError:  # the server is stopping, and the time to drain is up
            if status:
                raise
            await _refuse(_SHUTTING_DOWN, scope, receive, send_with_headers)
        finally:
            self._record(context, scope, status, time.perf_counter() - started)

    def _without_prefix(self, path: str, prefix: str) -> str:
        """A gateway may have kept the prefix or stripped it, and a prefix may be named `/v1`."""
        if not f"{path}/".startswith(f"{prefix}/"):
            return path
        rest = path.removeprefix(prefix) or "/"
        return rest if _first_segment(rest) in self._first_segments else path

    def _record(
        self, context: RequestContext, scope: HTTPScope, status: int, seconds: float
    ) -> None:
        method, route = scope["method"], _route_of(scope)
        self._state.metrics.observe(method, route, status, seconds)
        log.log(
            logging.DEBUG if route in _PROBES else logging.INFO,
            "request",
            method=method,
            route=route,
            status=status,
            milliseconds=round(seconds * 1000, 1),
            problem=context.problem_code,
            caller=context.caller_name,
            trace_id=context.trace_id,
        )


def _audit(context: RequestContext, scope: HTTPScope, route: str, status: int) -> None:
    """Goes by the answer, so that no route has to remember it, and runs before its first byte."""
    in_route = _RESULT_ROUTE.match(route)
    result = in_route[1] if in_route else context.result
    if context.problem_code:
        event, what = "request refused", {"problem": context.problem_code}
    elif result and status in _STATUSES_WITH_CONTENT and scope["method"] != "HEAD":
        event, what = "result read", {"result": result}
    else:
        return
    # A path may hold any words where an id belongs.
    in_path = _ID_IN_PATH.search(scope["path"])
    subject = context.subject_id or (in_path[1] if in_path else "")
    if is_upload_id(subject):
        what["upload"] = audit.short_id(subject)
    audit.record(
        event,
        job=audit.short_id(subject) if is_job_id(subject) else None,
        **what,
        method=scope["method"],
        route=route,
        status=status,
    )


async def _refuse(refusal: ServiceError, scope: HTTPScope, receive: Receive, send: Send) -> None:
    response = problem_response(RequestContext.of(scope), refusal.problem(), refusal.headers)
    await response.to_asgi_response(None, Request(scope))(scope, receive, send)


def _route_of(scope: HTTPScope) -> str:
    """The template alone: a path may hold a job id, and a query a file name."""
    return scope.get("path_template") or "unmatched"


def _first_segment(path: str) -> str:
    return path.split("/", 2)[1]
