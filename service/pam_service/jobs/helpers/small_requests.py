"""Resident helpers for small requests. One that passes its time or memory limit is killed."""

import asyncio
import time
from functools import partial

import msgspec
import structlog
from msgspec import Struct

from pam_service.jobs.helpers.messages import Assignment
from pam_service.jobs.helpers.process import ForkServer, Helper, HelperLost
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
        watch = _Watch(helper, self._settings)
        try:
            return _DECODER.decode(await helper.ask(*request))
        except HelperLost:
            log.warning("helper stopped", cause=watch.exceeded or "died")
            return None
        finally:
            watch.end()
            self._idle.append(helper)
            self._turns.give_back(account)


class _Watch:
    """Holds a helper to its limits for the length of one request."""

    def __init__(self, helper: Helper, settings: Settings) -> None:
        self.exceeded: str | None = None
        self._helper = helper
        self._settings = settings
        self._cpu_limit: float | None = None
        self._timer = asyncio.get_running_loop().call_later(_WATCH_SECONDS, self._look)

    def end(self) -> None:
        self._timer.cancel()
        helper, was_slow = self._helper, self._cpu_limit is not None
        # Python seldom gives memory back, and the next request is to have the full allowance.
        if was_slow and helper.resident_bytes() > self._settings.max_helper_memory_bytes // 2:
            helper.stop()

    def _look(self) -> None:
        if self._helper.family and (exceeded := self._limit_passed()):
            self.exceeded = exceeded
            self._helper.stop()
        else:
            self._timer = asyncio.get_running_loop().call_later(_WATCH_SECONDS, self._look)

    def _limit_passed(self) -> str | None:
        helper, settings = self._helper, self._settings
        if self._cpu_limit is None:
            self._cpu_limit = helper.cpu_seconds + settings.max_helper_milliseconds / 1000
        elif helper.cpu_seconds > self._cpu_limit:
            return "PAM_MAX_HELPER_MILLISECONDS"
        if helper.resident_bytes() > settings.max_helper_memory_bytes:
            return "PAM_MAX_HELPER_MEMORY_BYTES"
        if time.monotonic() - helper.since > settings.lease_seconds:  # it is frozen
            return "PAM_LEASE_SECONDS"
        return None
