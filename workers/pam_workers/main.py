"""The `pam-worker` command. It loads everything once, forks its children, and keeps them alive."""

import gc
import mmap
import multiprocessing
import os
import signal
import time
from collections.abc import Callable
from functools import partial

import click
import structlog

from pam_core.dispatch.operation import QueueName
from pam_core.dispatch.table import SERVED
from pam_core.validation.schema_pass import warm_up
from pam_service.cores import forking_runtime
from pam_service.jobs.job_processes import die_with_parent
from pam_service.jobs.store import JobStore
from pam_service.settings import Settings, SettingsError
from pam_service.startup import checked_settings, log_start
from pam_service.supervisor.keeper import STOP_SIGNALS, Keeper
from pam_workers.retry import wait_until_ready
from pam_workers.sweeper import run_sweeper
from pam_workers.worker import JobWorker

# After draining, a worker needs a moment to hand its job back.
_HAND_BACK_SECONDS = 3
log = structlog.get_logger()


class Fork:
    """A `Child` that shares this process's loaded modules. This process must have no threads."""

    def __init__(self, name: str, work: Callable[[], None]) -> None:
        self.name = name
        self._work = work

    def start(self) -> None:
        self._process = multiprocessing.get_context("fork").Process(
            target=self._run, args=(os.getpid(),)
        )
        self._process.start()

    def exit_code(self) -> int | None:
        return self._process.exitcode

    def terminate(self) -> None:
        self._process.terminate()

    def kill(self) -> None:
        self._process.kill()
        self._process.join()

    def _run(self, parent: int) -> None:
        for number in STOP_SIGNALS:
            # Ctrl-C reaches the whole group, but it is for the parent to act on.
            signal.signal(number, signal.SIG_DFL if number == signal.SIGTERM else signal.SIG_IGN)
        die_with_parent(parent)
        try:
            self._work()
        except Exception:
            log.exception("process failed", process=self.name)
            raise SystemExit(1) from None


@click.command()
def main() -> None:
    """Run workers and the sweeper, for a deployment with its own Redis.

    Settings come from PAM_* variables. PAM_VALIDATION_WORKERS and PAM_CONVERSION_WORKERS say
    how many workers take from each queue.
    """
    with checked_settings() as settings:
        _run_pool(settings)


def _run_pool(settings: Settings) -> None:
    if not settings.redis_url:
        raise SettingsError(
            "Workers need PAM_REDIS_URL. To run everything at once, use `pam-service serve`."
        )
    log_start("workers", settings)
    keeper = Keeper()
    store = JobStore(settings)
    queues: list[QueueName] = ["validations"] * settings.validation_workers
    queues += ["conversions"] * settings.conversion_workers
    # Jobs divide the cores. Each worker has a byte of shared memory that says if it is running one.
    busy = mmap.mmap(-1, max(len(queues), 1))
    runtime = forking_runtime(settings, lambda: sum(busy[:]))
    warm_up(runtime)
    for operation in SERVED.values():
        operation.load()
    # The collector then never visits, and so never copies, what the children share with us.
    gc.collect()
    gc.freeze()

    def work(number: int, queue: QueueName) -> None:
        busy[number] = False  # It may replace one that died during a job.
        wait_until_ready(store)
        JobWorker(queue, store, runtime, partial(busy.__setitem__, number)).work()

    children = [
        *(Fork(f"{q.removesuffix('s')} worker", partial(work, n, q)) for n, q in enumerate(queues)),
        Fork("sweeper", partial(run_sweeper, store)),
    ]
    try:
        for child in children:
            keeper.start(child)
        keeper.keep_running()
    finally:
        keeper.stop(
            children, deadline=time.monotonic() + settings.drain_seconds + _HAND_BACK_SECONDS
        )
