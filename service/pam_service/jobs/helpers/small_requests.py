"""Resident helpers for small requests. One that passes its time or memory limit is killed."""

import asyncio
import time
from functools import partial

import msgspec
import structlog
from msgspec import Struct

from pam_service.jobs.helpers.process import Assignment, ForkServer, Helper, HelperLost
from pam_service.jobs.records import Output
from pam_service.jobs.results import Formatted, SmallFile, SmallWork
from pam_service.jobs.turns import Turns
from pam_service.settings import Settings

# Nearly every request is over before the first look, and so pays nothing for the limits.
_WATCH_SECONDS = 0.02
_DECODER: msgspec.msgpack.Decoder[Formatted | None] = msgspec.msgpack.Decoder(Formatted | None)
log = structlog.get_logger()


class SmallRequests:
    """Its methods give None where the work proves not to be small, or the backlog is full."""

    def __init__(self, settings: Settings, fork_server: ForkServer) -> None:
        self._settings = settings
        assignment = Assignment("pam-helper", settings, partial(SmallWork, settings))
        self._new_helper = partial(Helper, fork_server, assignment)
        self._turns = Turns(settings.helper_processes)
        self._idle: list[Helper] = []

    async def perform(
        self,
        account: str,
        wait: float,
        kind: str,
        files: list[SmallFile],
        options: Struct,
        form: str,
    ) -> Formatted | None:
        if self._turns.is_crowded_for(account) or not await self._turns.take(account, wait):
            return None
        return await self._ask(account, "perform", kind, files, options, form)

    async def format(
        self, account: str, output: Output, stored: bytes, form: str
    ) -> Formatted | None:
        await self._turns.take(account)
        return await self._ask(account, "format", output, stored, form)

    async def _ask(self, account: str, *request: object) -> Formatted | None:
        self._idle = [helper for helper in self._idle if not helper.is_gone]
        helper = self._idle.pop() if self._idle else self._new_helper()
        started, watch = time.monotonic(), asyncio.create_task(self._watch(helper))
        try:
            return _DECODER.decode(await helper.ask(*request))
        except HelperLost:
            log.warning("helper stopped", cause=watch.result() if watch.done() else "died")
            return None
        finally:
            watch.cancel()
            was_slow = time.monotonic() - started > _WATCH_SECONDS
            # Python seldom gives memory back, and the next request is to have the full allowance.
            if was_slow and helper.resident_bytes() > self._settings.max_helper_memory_bytes // 2:
                helper.stop()
            self._idle.append(helper)
            self._turns.give_back(account)

    async def _watch(self, helper: Helper) -> str:
        """Stop the helper once its request passes a limit, and give that limit's name."""
        settings, cpu_limit, exceeded = self._settings, 0.0, ""
        while not exceeded:
            await asyncio.sleep(_WATCH_SECONDS)
            if not helper.family:  # it is still starting
                continue
            cpu_limit = cpu_limit or helper.cpu_seconds + settings.max_helper_milliseconds / 1000
            if helper.cpu_seconds > cpu_limit:
                exceeded = "PAM_MAX_HELPER_MILLISECONDS"
            elif helper.resident_bytes() > settings.max_helper_memory_bytes:
                exceeded = "PAM_MAX_HELPER_MEMORY_BYTES"
            elif time.monotonic() - helper.since > settings.lease_seconds:  # it is frozen
                exceeded = "PAM_LEASE_SECONDS"
        helper.stop()
        return exceeded
