"""Starts the parts, says where the service listens, and stops the parts in order."""

import os
import sys
import time
from contextlib import ExitStack, closing
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException

import structlog

from pam_service.settings import Settings, SettingsError
from pam_service.startup import usable_port
from pam_service.supervisor.keeper import POLL_SECONDS, Keeper, Program
from pam_service.supervisor.private_redis import private_redis

# How long an API that answers may wait for the other parts before its address is given anyway.
_READY_SECONDS = 15
_EXIT_SECONDS = 5
_LOOPBACK_OF = {"0.0.0.0": "127.0.0.1", "::": "::1"}
log = structlog.get_logger()


def run_service(settings: Settings) -> None:
    port = usable_port(settings.host, settings.port)
    host = _LOOPBACK_OF.get(settings.host, settings.host)
    environment = {**os.environ, "PAM_PORT": str(port)}
    keeper = Keeper()
    with ExitStack() as cleanup:
        if not settings.redis_url:
            redis, environment["PAM_REDIS_URL"] = cleanup.enter_context(
                private_redis(settings.data_dir)
            )
            keeper.start(redis)
            cleanup.callback(lambda: keeper.stop([redis], time.monotonic() + _EXIT_SECONDS))

        python = [sys.executable, "-P", "-m"]  # -P: import nothing from the current folder
        parts = [
            Program("the workers", [*python, "pam_workers"], environment),
            Program("the API", [*python, "pam_service", "api"], environment),
        ]
        drain_seconds = settings.drain_seconds + _EXIT_SECONDS
        cleanup.callback(lambda: keeper.stop(parts, time.monotonic() + drain_seconds))
        for part in parts:
            keeper.start(part)

        _wait_until_ready(keeper, host, port, settings)
        if not keeper.stopping:
            address = f"[{host}]" if ":" in host else host
            print(
                f"pam-service is listening on http://{address}:{port}{settings.root_path}",
                flush=True,
            )
        keeper.keep_running()
        log.info("stopping; a second signal stops at once", drain_seconds=settings.drain_seconds)


def _wait_until_ready(keeper: Keeper, host: str, port: int, settings: Settings) -> None:
    deadline = float("inf")
    while not keeper.stopping and time.monotonic() < deadline:
        for child in keeper.dead():
            log_file = settings.data_dir / "redis/redis.log"
            where = log_file if child.name == "Redis" else "the lines above"
            raise SettingsError(f"Could not start {child.name}; see {where}.")
        status = _readiness_status(host, port)
        if status == HTTPStatus.SERVICE_UNAVAILABLE:
            deadline = min(deadline, time.monotonic() + _READY_SECONDS)
        elif status is not None:
            return
        time.sleep(POLL_SECONDS)
    if not keeper.stopping:
        log.warning("jobs cannot run yet; /readyz says which part is missing")


def _readiness_status(host: str, port: int) -> int | None:
    try:
        with closing(HTTPConnection(host, port, timeout=5)) as connection:
            connection.request("GET", "/readyz")
            return connection.getresponse().status
    except (OSError, HTTPException):
        return None
