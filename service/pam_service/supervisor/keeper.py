"""Keeps child processes running until a signal asks for the end."""

import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from subprocess import DEVNULL, PIPE
from typing import Protocol

import structlog

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
POLL_SECONDS = 0.05
_IDLE_POLL_SECONDS = 0.2
# A child that keeps dying is started no more often than this.
_RESTART_SECONDS = 1.0
# Only we hold the guard's input open. When it closes, the guard kills its process group.
_GUARD = ("/bin/sh", "-c", "read _; kill -s KILL 0", "pam-guard")
log = structlog.get_logger()


class Child(Protocol):
    name: str

    def start(self) -> None: ...

    def exit_code(self) -> int | None:
        """Give None while it runs."""

    def terminate(self) -> None: ...

    def kill(self) -> None:
        """Returns once it is gone. Harmless if it has ended already."""


class Program:
    """A `Child` that cannot outlive this process, however this process ends."""

    def __init__(
        self,
        name: str,
        command: Sequence[str],
        environment: Mapping[str, str] | None = None,
        inherits: Sequence[int] = (),
    ) -> None:
        self.name = name
        self._command = command
        self._environment = environment
        self._inherits = inherits

    def start(self) -> None:
        # A group of its own also keeps Ctrl-C from it, so that we can stop things in order.
        self._guard = subprocess.Popen(
            _GUARD, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, process_group=0
        )
        self._process = subprocess.Popen(
            self._command,
            stdin=DEVNULL,
            env=self._environment,
            pass_fds=self._inherits,
            process_group=self._guard.pid,
        )

    def exit_code(self) -> int | None:
        return self._process.poll()

    def terminate(self) -> None:
        self._process.terminate()

    def kill(self) -> None:
        assert self._guard.stdin is not None
        self._guard.stdin.close()
        self._process.kill()
        self._process.wait()
        self._guard.wait()


class Keeper:
    """The first stop signal lets children drain; a second one kills them."""

    def __init__(self) -> None:
        self._started: dict[Child, float] = {}
        self._signals = 0
        for number in STOP_SIGNALS:
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                signal.signal(number, self._count_signal)

    @property
    def stopping(self) -> bool:
        return self._signals > 0

    def start(self, child: Child) -> None:
        child.start()
        self._started[child] = time.monotonic()

    def dead(self) -> list[Child]:
        return [child for child in self._started if child.exit_code() is not None]

    def keep_running(self) -> None:
        while not self.stopping:
            for child in self.dead():
                if time.monotonic() - self._started[child] >= _RESTART_SECONDS:
                    log.warning("restarting", process=child.name, exit_code=child.exit_code())
                    child.kill()
                    self.start(child)
            time.sleep(_IDLE_POLL_SECONDS)

    def stop(self, children: Sequence[Child], deadline: float) -> None:
        """`deadline` is a time on the monotonic clock."""
        started = [child for child in children if child in self._started]
        for child in started:
            child.terminate()
        while self._signals < 2 and time.monotonic() < deadline:
            if all(child.exit_code() is not None for child in started):
                break
            time.sleep(POLL_SECONDS)
        for child in started:
            child.kill()

    def _count_signal(self, *_: object) -> None:
        self._signals += 1
