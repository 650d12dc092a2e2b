"""What one caller's costly inputs do to another caller's small validations, and to memory."""

import re
import resource
import socket
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import httpx

from benchmarks.bench import Bench, header, row
from benchmarks.inputs import smallest
from benchmarks.inputs.costly import COSTLY
from benchmarks.measure import timing, watching_memory
from tests.support.service import Service, wait_for

MOST_SECONDS, MOST_MIB = 1, 500
# Caps on the run. Both lie above what an input may take.
SETTINGS = {"PAM_MAX_JOB_MEMORY_BYTES": 1 << 30, "PAM_MAX_JOB_SECONDS": 120}
SETTINGS["PAM_TRUSTED_PROXIES"] = "127.0.0.1"
SENDER = {"X-Forwarded-For": "192.0.2.1"}


def run(bench: Bench) -> None:
    # An input is made before the clock starts, since that holds up this process's other thread.
    works: dict[str, Callable[[], Callable[[Service], str]]] = {
        **{name: partial(_sender_of, name, 1) for name in COSTLY},
        "30-empty-memories": partial(_sender_of, "empty-memories", 30),
        "stalled-retries": lambda: _stall_retries,
    }
    header("Input", "Ends with", "After", "Another's slowest validation", "Largest process")
    failed = []
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, 4096))  # for the stalled connections
    with bench.service(**SETTINGS) as service:
        _validate(service)  # waits for the first helper
        for name in filter(bench.wants, works):
            work, validate = works[name](), partial(_validate, service)
            with watching_memory(service.family) as peak, timing(validate) as waits:
                started = time.perf_counter()
                ending, seconds = work(service), time.perf_counter() - started
            slowest, mib = max(waits), peak.largest
            row(name, ending, f"{seconds:.1f} s", f"{slowest * 1000:.0f} ms", f"{mib:.0f} MiB")
            if slowest > MOST_SECONDS or mib > MOST_MIB or "internal-error" in ending:
                failed.append(name)
    if failed:
        raise RuntimeError(f"Not within {MOST_SECONDS} s and {MOST_MIB} MiB: {failed}")


def _validate(service: Service) -> None:
    if not service.client.post("/v1/validate", content=smallest.store()).json().get("valid"):
        raise RuntimeError("The other caller got a wrong answer")


def _sender_of(name: str, copies: int) -> Callable[[Service], str]:
    route, file_name, make = COSTLY[name]
    return partial(_send, route, {"file": (file_name, make())}, copies)


def _send(route: str, files: dict, copies: int, service: Service) -> str:
    with (
        httpx.Client(base_url=service.url, headers=SENDER, timeout=300, trust_env=False) as client,
        ThreadPoolExecutor(copies) as threads,
    ):
        answers = threads.map(lambda _: client.post(route, files=files), range(copies))
        return ", ".join({_ending(client, answer) for answer in answers})


def _ending(client: httpx.Client, answer: httpx.Response) -> str:
    """The setting or the problem that refused it, if any did."""
    body = answer.json() if "json" in answer.headers["content-type"] else {}
    while body.get("status") in ("queued", "running"):
        body = client.get(body["links"]["self"], params={"wait": 60}).json()
    if "links" in body:
        client.delete(body["links"]["self"])
    if not (problem := body if answer.is_error else body.get("error")):
        return "a result"
    setting = re.search(r"PAM_\w+", problem["detail"])
    return f"`{setting[0] if setting else problem['code']}`"


def _stall_retries(service: Service) -> str:
    """A thousand stalled uploads share one `Idempotency-Key`. Another's job must still run."""
    headers = SENDER | {"Host": "127.0.0.1", "Idempotency-Key": "one", "Content-Length": 10**7}
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    with ExitStack() as stack:
        for _ in range(1000):
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", service.port)))
            connection.sendall(f"POST /v1/convert HTTP/1.1\r\n{lines}\r\n[".encode())
        job = service.client.post("/v1/convert", content=smallest.chatgpt("hi")).raise_for_status()
        link = job.json()["links"]["self"]
        wait_for(lambda: service.client.get(link).json()["status"] == "succeeded")
    return "a result for the other"
