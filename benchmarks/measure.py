"""Measures time, processor time, memory, and what some work does to another caller."""

import re
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event

import psutil

Action = Callable[[], object]

_WRK_SCRIPT = """
wrk.method = "POST"
wrk.body = io.open("{body}", "rb"):read("*a")
done = function(summary, latency)
  local e = summary.errors
  io.write(string.format("RESULT %f %f %d\\n", summary.requests / summary.duration * 1e6,
    latency:percentile(99) / 1e3, e.connect + e.read + e.write + e.status + e.timeout))
end
"""


@dataclass
class Peak:
    """Memory in MiB: the processes' sum at the start and at its peak, and the largest one."""

    idle: float = 0
    total: float = 0
    largest: float = 0


def seconds(action: Action) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def descendants() -> list[psutil.Process]:
    return psutil.Process().children(recursive=True)


def cpu_seconds() -> float:
    """Add up the processor time of all that this process has started, running or ended."""
    total = sum(psutil.Process().cpu_times()[2:4])
    for process in descendants():
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


@contextmanager
def repeating(action: Action) -> Iterator[None]:
    """Repeat the action in a thread for as long as the block runs, with pauses of 20 ms."""
    done = Event()

    def repeat() -> None:
        while not done.wait(0.02):
            action()

    with ThreadPoolExecutor(1) as thread:
        repeated = thread.submit(repeat)
        try:
            yield
        finally:
            done.set()
        repeated.result()


@contextmanager
def watching_memory(processes: Callable[[], Iterable[psutil.Process]]) -> Iterator[Peak]:
    """Read Linux's /proc. The kernel keeps the peak of one process, but a sum must be sampled."""
    peak = Peak()

    def sample(*, reset: bool = False) -> None:
        total = 0.0
        with suppress(psutil.Error):  # A process may end at any moment.
            for process in processes():
                with suppress(OSError):
                    if reset:
                        Path(f"/proc/{process.pid}/clear_refs").write_text("5")
                    peak.largest = max(peak.largest, _mib(process.pid, "status", "VmHWM"))
                    total += _mib(process.pid, "smaps_rollup", "Pss")
        peak.total = max(peak.total, total)

    sample(reset=True)
    peak.idle = peak.total
    with repeating(sample):
        yield peak
    sample()


def _mib(pid: int, file: str, field: str) -> float:
    found = re.search(rf"^{field}:\s+(\d+)", Path(f"/proc/{pid}/{file}").read_text(), re.MULTILINE)
    return int(found[1]) / 1024 if found else 0


@contextmanager
def timing(request: Action) -> Iterator[list[float]]:
    """Repeat another caller's request while the block runs, and list how long each one took."""
    waits = [seconds(request)]
    with repeating(lambda: waits.append(seconds(request))):
        yield waits


def load(url: str, body: Path, connections: int, seconds: int = 10) -> tuple[float, float]:
    """Requests per second and the 99th percentile in ms, by wrk. No request may fail."""
    script = body.with_suffix(".lua")
    script.write_text(_WRK_SCRIPT.format(body=body))
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "-s", str(script), url]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    rate, p99, failures = output.partition("RESULT")[2].split()
    if int(failures):
        raise RuntimeError(f"{failures} requests to {url} failed")
    return float(rate), float(p99)
