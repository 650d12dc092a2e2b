"""The API's handle on the process that forks its helpers."""

import asyncio
import socket
import subprocess
import sys
from contextlib import suppress

import psutil

from pam_service.jobs.helpers.messages import HEADER, PIECE_BYTES, Assignment, framed

# Loading the library takes half a second on an idle machine.
_START_SECONDS = 30
_COMMAND = (sys.executable, "-P", "-m", "pam_service.jobs.helpers")

Started = tuple[psutil.Process, asyncio.StreamReader, asyncio.StreamWriter]


class ForkServer:
    """It starts when first needed, and again if it has died."""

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
            writer.write(framed(assignment))
            async with asyncio.timeout(_START_SECONDS):
                _, size = HEADER.unpack(await reader.readexactly(HEADER.size))
                return psutil.Process(int(await reader.readexactly(size))), reader, writer
        except BaseException as error:
            writer.close()
            if isinstance(error, TimeoutError):
                server.kill()
                server.wait()
            raise
