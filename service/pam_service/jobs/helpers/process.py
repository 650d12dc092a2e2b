"""The API's handles on its helpers, and on the process that forks them."""

import asyncio
import pickle
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import msgspec
import psutil
import structlog

from pam_schemas import problem_types
from pam_schemas.problem import PROBLEM_TYPES, Problem
from pam_service.jobs.download import PIECE_BYTES
from pam_service.jobs.errors import ServiceError
from pam_service.jobs.job_processes import JobProcesses
from pam_service.settings import Settings

# Loading the library takes half a second on an idle machine.
_START_SECONDS = 30
_COMMAND = (sys.executable, "-P", "-m", "pam_service.jobs.helpers")
# Says whether the bytes that follow are an answer and not a refusal, and how many they are.
HEADER = struct.Struct("!?Q")

Started = tuple[psutil.Process, asyncio.StreamReader, asyncio.StreamWriter]


class Assignment(NamedTuple):
    """The first message. Each later one names a method of the object that `open` gives."""

    name: str  # as `ps` shows the process
    settings: Settings
    open: Callable[[], object]
    niceness: int = 0


def _framed(request: object) -> bytes:
    """Only requests are pickled. What comes back from a process that reads uploads never is."""
    data = pickle.dumps(request)
    return HEADER.pack(True, len(data)) + data


class HelperLost(ServiceError):
    def __init__(self) -> None:
        super().__init__(
            problem_types.WORKER_LOST,
            "The process that worked on the request died, most often for want of memory. "
            "Try again.",
        )


class _Refusal(ServiceError):
    """A helper's error, as the caller is to see it."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(PROBLEM_TYPES[problem.code], problem.detail)
        self._problem = problem

    def problem(self) -> Problem:
        return self._problem


class ForkServer:
    """The process that forks helpers. It starts when first needed, and again if it has died."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        if self._process and self._process.poll() is None:
            return
        self.close()
        self._control, theirs = socket.socketpair()
        self._control.setblocking(False)
        with theirs:
            self._process = subprocess.Popen(_COMMAND, stdin=theirs.fileno(), process_group=0)

    def close(self) -> None:
        """The fork server then ends, with all its helpers."""
        if self._process:
            self._control.close()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(0.1)
            self._process.kill()
            self._process.wait()
            self._process = None

    async def fork(self, assignment: Assignment) -> Started:
        try:
            return await self._fork(assignment)
        except (EOFError, OSError):  # it died at that very moment, or hangs
            return await self._fork(assignment)

    async def _fork(self, assignment: Assignment) -> Started:
        self.start()
        server = self._process
        assert server
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self._control, [b"."], [theirs.fileno()])
        reader, writer = await asyncio.open_unix_connection(sock=ours, limit=PIECE_BYTES)
        try:
            writer.write(_framed(assignment))
            async with asyncio.timeout(_START_SECONDS):
                _, size = HEADER.unpack(await reader.readexactly(HEADER.size))
                return psutil.Process(int(await reader.readexactly(size))), reader, writer
        except BaseException as error:
            writer.close()
            if isinstance(error, TimeoutError):
                server.kill()
                server.wait()
            raise


class Helper:
    """The process starts with its first request. Its pool must ask one thing at a time."""

    def __init__(self, fork_server: ForkServer, assignment: Assignment) -> None:
        # When the present request began or, if there is none, when the last one ended.
        self.since = time.monotonic()
        self.stopped_by: ServiceError | None = None
        self._fork_server = fork_server
        self._assignment = assignment
        self._started: Started | None = None
        self.family: JobProcesses | None = None

    @property
    def is_gone(self) -> bool:
        if self._started and (self._started[1].at_eof() or self._started[1].exception()):
            self.stop()
        return self.stopped_by is not None

    def resident_bytes(self, listing_seconds: float = float("inf")) -> int:
        return self.family.measure(listing_seconds) if self.family else 0

    @property
    def cpu_seconds(self) -> float:
        with suppress(psutil.Error):
            return float(sum(self._started[0].cpu_times()[:2])) if self._started else 0
        return 0

    async def ask(self, *request: object) -> bytes:
        self.since = time.monotonic()
        try:
            is_answer, data = await self._exchange(request)
        except (EOFError, OSError, RuntimeError, psutil.Error):
            self.stop()
            raise self.stopped_by or HelperLost() from None
        except asyncio.CancelledError:
            self.stop()  # its answer would be taken for the next request's
            raise
        finally:
            self.since = time.monotonic()
        if is_answer:
            return data
        raise _Refusal(msgspec.json.decode(data, type=Problem))

    def stop(self, cause: ServiceError | None = None) -> None:
        """Open requests fail with the cause. All that the process had read goes with it."""
        self.stopped_by = self.stopped_by or cause or HelperLost()
        if self._started:
            process, _, writer = self._started
            with suppress(psutil.Error):
                process.kill()
            writer.close()

    async def _exchange(self, request: tuple[object, ...]) -> tuple[bool, bytes]:
        if self._started is None and not self.stopped_by:
            self._started = await self._fork_server.fork(self._assignment)
            self.family, self.since = JobProcesses(self._started[0].pid), time.monotonic()
        if self.stopped_by:  # perhaps while it was starting
            self.stop()
            raise self.stopped_by
        assert self._started
        _, reader, writer = self._started
        writer.write(_framed((structlog.contextvars.get_contextvars(), *request)))
        is_answer, size = HEADER.unpack(await reader.readexactly(HEADER.size))
        return is_answer, await reader.readexactly(size)
