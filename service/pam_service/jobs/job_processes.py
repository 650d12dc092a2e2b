"""Watches a job's or a helper's process, together with those that it has forked."""

import os
import signal
import time
from contextlib import suppress

import psutil

from pam_service.settings import Settings

_PARENT_CHECK_SECONDS = 0.5


class JobProcesses:
    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._children: list[psutil.Process] = []
        self._listed_at = time.monotonic()
        self._sizes = [0]

    def measure(self, listing_seconds: float) -> int:
        """Gives their resident bytes. Children are listed only so often, since that is slow."""
        with suppress(psutil.Error):
            process = psutil.Process(self._pid)
            if time.monotonic() - self._listed_at >= listing_seconds:
                self._children, self._listed_at = process.children(), time.monotonic()
            self._sizes = [_resident_bytes(each) for each in (process, *self._children)]
        return sum(self._sizes)

    @property
    def largest(self) -> int:
        return max(self._sizes)

    def overrun(self, settings: Settings, seconds: float, input_bytes: int) -> str | None:
        """Says which limit of a job they had passed when they were last measured."""
        if seconds > settings.max_job_seconds:
            return f"ran for more than {settings.max_job_seconds:,} s (PAM_MAX_JOB_SECONDS)"
        if self.hold_more_than(most := settings.max_job_memory_bytes):
            return f"needed more than {most:,} bytes of memory (PAM_MAX_JOB_MEMORY_BYTES)"
        if self.largest > (most := settings.memory_for(input_bytes)):
            return f"took more memory than its size allows, {most:,} bytes (PAM_MAX_MEMORY_RATIO)"
        return None

    def hold_more_than(self, size: int) -> bool:
        """Compare resident memory. Pages that a child shares with the job's process count once."""
        # The first sum is an upper bound, and far cheaper to take.
        return (
            sum(self._sizes) > size
            and self._sizes[0] + sum(map(_unshared_bytes, self._children)) > size
        )


def die_with_parent(parent: int) -> None:
    """So no job runs unwatched. macOS has no `prctl`, and a thread would make forks unsafe."""

    def check(*_: object) -> None:
        if os.getppid() != parent:
            os._exit(1)

    signal.signal(signal.SIGALRM, check)
    signal.setitimer(signal.ITIMER_REAL, _PARENT_CHECK_SECONDS, _PARENT_CHECK_SECONDS)


def kill_job_processes(pid: int) -> None:
    """RQ makes the job's process the leader of a group, as its first step."""
    for kill in (os.kill, os.killpg):
        # Nothing happens to one that is exiting already, though macOS calls that not permitted.
        with suppress(ProcessLookupError, PermissionError):
            kill(pid, signal.SIGKILL)


def _resident_bytes(process: psutil.Process) -> int:
    try:
        return int(process.memory_info().rss)
    except psutil.Error:
        return 0


def _unshared_bytes(process: psutil.Process) -> int:
    try:
        return int(process.memory_full_info().uss)
    except psutil.Error:
        return _resident_bytes(process)
