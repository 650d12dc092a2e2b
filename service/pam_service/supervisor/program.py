"""A child program that cannot outlive this process, however this process ends."""

import subprocess
from collections.abc import Mapping, Sequence
from subprocess import DEVNULL, PIPE

# Only we hold the guard's input open. When it closes, the guard kills its process group.
_GUARD = ("/bin/sh", "-c", "read _; kill -s KILL 0", "pam-guard")


class Program:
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
