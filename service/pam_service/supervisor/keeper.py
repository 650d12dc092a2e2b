"""Keeps child processes running until a signal asks for the end."""

import signal
import time
from collections.abc import Sequence
from typing import Protocol

import structlog

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
POLL_SECONDS = 0.05
_IDLE_POLL_SECONDS = 0.2
# A child that keeps dying is started no more often than this.
_RESTART_SECONDS = 1.0
log = structlog.get_logger()


class Child(Protocol):
    name: str

    def start(self) -> None: ...

    def exit_code(self) -> int | None:
        """None while it runs."""

    def terminate(self) -> None: ...

    def kill(self) -> None:
        """Returns once it is gone. Harmless if it has ended already."""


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
