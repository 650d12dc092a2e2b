"""Puts the application together, and runs it under uvicorn."""

import asyncio
import gc
import socket

import structlog
import uvicorn
from litestar import Litestar
from litestar.config.cors import CORSConfig
from litestar.datastructures import State

from pam_service.api.answers import INCLUDED_HEADER, LEFT_OUT_HEADER, SKIPPED_HEADER
from pam_service.api.middleware import RequestMiddleware
from pam_service.api.problems import answer_error
from pam_service.api.routes import DOCUMENTED_ROUTES, erasure, handlers_in, pages
from pam_service.api.state import ApiRequest, AppState
from pam_service.api.transport import tus
from pam_service.api.transport.protocol import HttpProtocol
from pam_service.settings import Settings
from pam_service.startup import log_start, usable_port

# Longer than gateways keep an idle connection, so that they never reuse one as it closes.
_KEEP_ALIVE_SECONDS = 75
_CLEAN_UP_SECONDS = 2
_HEADERS_FOR_OTHER_SITES = [
    "Accept-Ranges",
    "Content-Disposition",
    "Content-Range",
    "ETag",
    "Location",
    "Retry-After",
    "WWW-Authenticate",
    "X-Request-ID",
    INCLUDED_HEADER,
    LEFT_OUT_HEADER,
    SKIPPED_HEADER,
    erasure.JOBS_HEADER,
    erasure.UPLOADS_HEADER,
    *tus.RESPONSE_HEADERS,
]
log = structlog.get_logger()


def create_app(state: AppState) -> RequestMiddleware:
    origins = list(state.settings.cors_origins)
    cors = CORSConfig(allow_origins=origins, expose_headers=_HEADERS_FOR_OTHER_SITES)
    routes = Litestar(
        [*DOCUMENTED_ROUTES, *handlers_in(pages)],
        state=State({"app_state": state}),
        lifespan=[state.jobs, state.access.lifespan],
        request_class=ApiRequest,
        exception_handlers={Exception: answer_error},
        cors_config=cors if origins else None,
        openapi_config=None,
        logging_config=None,  # its tracebacks would carry exception messages
        debug=False,
    )
    return RequestMiddleware(routes, state)


class _Server(uvicorn.Server):
    def __init__(self, state: AppState) -> None:
        settings = state.settings
        config = uvicorn.Config(
            create_app(state),
            host=settings.host,
            port=usable_port(settings.host, settings.port),
            loop="uvloop",
            http=HttpProtocol,
            ws="none",
            lifespan="on",
            proxy_headers=False,  # the middleware needs the true peer, to know whom to believe
            server_header=False,
            access_log=False,
            log_config=None,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=settings.drain_seconds,
        )
        super().__init__(config)
        self._jobs = state.jobs

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._jobs.stop_waiting()
        await super().shutdown(sockets)
        # uvicorn cancels the requests that outlast the drain, but does not let them clean up.
        if cancelled := self.server_state.tasks:
            await asyncio.wait(cancelled, timeout=_CLEAN_UP_SECONDS)


def run(settings: Settings) -> None:
    """Serve until SIGTERM or SIGINT, then let running requests finish."""
    server = _Server(AppState(settings))
    log_start("api", settings, host=settings.host, port=server.config.port)
    if not settings.redis_url:
        log.warning("without PAM_REDIS_URL only small validations work")
    for warning in settings.unused_access_settings:
        log.warning(warning)
    gc.freeze()  # a full collection of all that has been imported would hold up requests
    server.run()
