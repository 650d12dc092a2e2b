"""The fork server. It loads the library once, so that a helper starts in milliseconds.

Its standard input is a socket, over which the API sends one end of each new helper's socket.
"""

import gc
import os
import pickle
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec
import structlog

from pam_core.dispatch.table import SERVED
from pam_core.errors import ProblemError
from pam_core.runtime import DEFAULT_RUNTIME
from pam_core.validation.schema_pass import warm_up
from pam_service.jobs.errors import FAULT
from pam_service.jobs.helpers.process import HEADER, Assignment
from pam_service.logs import configure_logging


def main() -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):  # the API ends it, once its requests have drained
        signal.signal(stop, signal.SIG_IGN)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so the system reaps the helpers
    import_module("pam_service.jobs.results")
    warm_up(DEFAULT_RUNTIME)
    for operation in SERVED.values():
        if operation.queue == "validations":
            operation.load()
    gc.freeze()  # the collector then never visits, and so never copies, what helpers share with us
    control = socket.socket(fileno=sys.stdin.fileno())
    while descriptors := socket.recv_fds(control, 1, 1)[1]:
        with socket.socket(fileno=descriptors[0]) as connection:
            if os.fork() == 0:
                try:
                    control.close()
                    serve(connection)
                finally:
                    os._exit(0)
    os.killpg(0, signal.SIGKILL)  # the API is gone, and a busy helper would not notice


def serve(connection: socket.socket) -> None:
    """Runs in a helper, and answers the API's requests until the socket closes."""

    def send(is_answer: bool, data: bytes) -> None:
        connection.sendall(HEADER.pack(is_answer, len(data)) + data)

    connection.setblocking(True)
    requests = _requests(connection)
    assignment: Assignment = next(requests)
    with suppress(OSError):  # Linux alone has it
        Path("/proc/self/comm").write_text(assignment.name)
    configure_logging(assignment.settings)
    os.nice(assignment.niceness)
    send(True, b"%d" % os.getpid())
    subject = assignment.open()
    for request in requests:
        send(*_answer(subject, *request))
        del request  # an idle helper keeps no upload


def _requests(connection: socket.socket) -> Iterator[Any]:
    with connection.makefile("rb") as stream:
        while header := stream.read(HEADER.size):
            yield pickle.loads(stream.read(HEADER.unpack(header)[1]))


def _answer(
    subject: object, log_fields: dict[str, object], method: str, *arguments: object
) -> tuple[bool, bytes]:
    try:
        return True, getattr(subject, method)(*arguments)
    except ProblemError as error:
        problem = error.problem()
    except BaseException as error:  # a panic in Rust too: Python's report could quote users' text
        structlog.get_logger().error("helper met a fault", exc_info=error, **log_fields)
        problem = FAULT
    return False, msgspec.json.encode(problem)


main()
