"""The RQ worker. It forks for each job and watches the job's process from outside."""

import os
import select
import time
from collections.abc import Callable
from contextlib import suppress
from types import FrameType

import psutil
import structlog
from rq import Queue, Worker
from rq.exceptions import InvalidJobOperation, StopRequested
from rq.executions import Execution
from rq.job import Job
from rq.serializers import JSONSerializer
from rq.timeouts import BaseDeathPenalty

from pam_core.dispatch.operation import QueueName
from pam_core.limits import MIB
from pam_core.runtime import Runtime
from pam_service.jobs.connection import connect, reaching_redis
from pam_service.jobs.errors import QueueUnavailable, ServiceError, StorageUnavailable
from pam_service.jobs.job_processes import JobProcesses, die_with_parent, kill_job_processes
from pam_service.jobs.queue import TASK, rq_queue
from pam_service.jobs.records import Failure, JobRecord
from pam_service.jobs.store import HEARTBEAT_SECONDS, JobStore
from pam_service.jobs.tallies import announce_worker
from pam_service.tuning import tune_for_one_operation
from pam_workers.attempt import Attempt, over_limit
from pam_workers.retry import retry_while_redis_is_down
from pam_workers.rotation import Rotation
from pam_workers.tasks import current_attempt

_WATCH_SECONDS, _LISTING_SECONDS = 0.05, 0.25
# A parser can take gigabytes in a second, so a job that is near its limit is watched closely.
_NEAR_BYTES, _CLOSE_WATCH_SECONDS = 256 * MIB, 0.005
log = structlog.get_logger()


class _NoAlarm(BaseDeathPenalty):
    """A job could catch RQ's timeout exception, or sit in C code and never see it."""

    def setup_death_penalty(self) -> None:
        pass

    def cancel_death_penalty(self) -> None:
        pass


class JobWorker(Worker):
    """RQ queues and forks. Leases, tries and stopping follow the job's record, not RQ's state."""

    death_penalty_class = _NoAlarm
    max_connection_wait_time = 1.0

    def __init__(
        self,
        queue_name: QueueName,
        store: JobStore,
        runtime: Runtime,
        note_busy: Callable[[bool], None],
    ) -> None:
        self._note_busy = note_busy
        self._queue_name = queue_name
        self._store = store
        self._settings = store.settings
        self._runtime = runtime
        self._rotation = Rotation(queue_name, store.records)
        self._busy = False
        self._drain_deadline = float("inf")
        connection = connect(store.settings)  # its own, since RQ changes the timeouts
        super().__init__(
            [rq_queue(queue_name, connection)],
            connection=connection,
            serializer=JSONSerializer,
            worker_ttl=60,
        )

    @property
    def dequeue_timeout(self) -> int:
        return max(1, self._settings.lease_seconds // 3)

    def bootstrap(self, *_: object, **__: object) -> None:
        """Leave out RQ's log handlers, and its command thread, which would make forks unsafe."""
        self.register_birth()  # type: ignore[no-untyped-call]
        log.info("worker started", queue=self._queue_name, pid=os.getpid())

    def heartbeat(self, *args: object, **kwargs: object) -> None:
        super().heartbeat(*args, **kwargs)  # type: ignore[arg-type]
        if not self.is_horse:
            # With the wrong key the worker ends here, and the one that replaces it waits.
            with suppress(QueueUnavailable, StorageUnavailable):
                self._announce()

    def teardown(self) -> None:
        with suppress(QueueUnavailable), reaching_redis():
            announce_worker(self._store.records.redis, self._queue_name, self.name, 0)
            super().teardown()  # type: ignore[no-untyped-call]

    def request_stop(self, signum: int, frame: FrameType | None) -> None:
        if self._stop_requested:
            return
        self._stop_requested = True
        self._drain_deadline = time.monotonic() + self._settings.drain_seconds
        if not self._busy:
            raise StopRequested

    def dequeue_job_and_maintain_ttl(
        self, timeout: int | None, max_idle_time: int | None = None
    ) -> tuple[Job, Queue] | None:
        """RQ's own way, first come first served, is left for waiting on an empty queue."""
        with suppress(QueueUnavailable), reaching_redis():
            while ticket_id := self._rotation.take():
                if job := self.queues[0].fetch_job(ticket_id):
                    return job, self.queues[0]
        return super().dequeue_job_and_maintain_ttl(timeout, max_idle_time)

    def execute_job(self, job: Job, queue: Queue) -> None:
        self._busy = True
        try:
            record = self._claim(job)
            self._rotation.last_served = record.account if record else None
            if record:
                current_attempt.set(Attempt(record, self._store, self._runtime))
                self._run(job, queue, record)
            else:  # the job was deleted, or has a newer ticket
                with suppress(InvalidJobOperation):  # another process is withdrawing it
                    job.delete()
        finally:
            self._busy = False

    def _claim(self, job: Job) -> JobRecord | None:
        if job.func_name != TASK:  # RQ would run any function that a ticket names
            return None
        _version, job_id, ticket = job.args
        return retry_while_redis_is_down(lambda: self._store.claim(job_id, ticket))

    def _run(self, job: Job, queue: Queue, record: JobRecord) -> None:
        execution = self.prepare_execution(job)
        # The job's process holds the writing end, so its exit wakes us at once.
        exited, alive = os.pipe()
        self._note_busy(True)
        self.fork_work_horse(job, queue)
        os.close(alive)
        try:
            exceeded = self._watch(record, exited)
        finally:
            self._note_busy(False)
            os.close(exited)
            self._reap(execution)

        # None of these changes a job that the attempt has ended, or that is no longer ours.
        if exceeded:
            retry_while_redis_is_down(lambda: self._store.finish(record, exceeded))
        elif time.monotonic() >= self._drain_deadline:
            retry_while_redis_is_down(lambda: self._store.requeue(record, tries=record.tries - 1))
        else:
            retry_while_redis_is_down(lambda: self._store.retry(record))
        retry_while_redis_is_down(lambda: self._store.records.tickets.withdraw(record))
        self._store.tidy(record.id)  # the attempt may have written on after the job was deleted

    def _watch(self, record: JobRecord, exited: int) -> Failure | None:
        """Returns when the process has exited or must be stopped; with the limit, if it met one."""
        started = last_heartbeat = time.monotonic()
        processes, pause = JobProcesses(self.horse_pid), _WATCH_SECONDS
        while not select.select([exited], [], [], pause)[0]:
            clock, input_bytes = time.monotonic(), current_attempt.get().input_bytes
            most = self._settings.memory_for(input_bytes)
            is_small = most < 2 * self._settings.memory_for(0)
            processes.measure(_WATCH_SECONDS if is_small else _LISTING_SECONDS)
            if overrun := processes.overrun(self._settings, clock - started, input_bytes):
                return over_limit(overrun)
            is_near = processes.largest > most - _NEAR_BYTES
            pause = _CLOSE_WATCH_SECONDS if is_near else _WATCH_SECONDS
            if clock >= self._drain_deadline:
                break
            if clock - last_heartbeat >= HEARTBEAT_SECONDS:
                last_heartbeat = clock
                if not self._still_wanted(record):
                    break
        return None

    def _still_wanted(self, record: JobRecord) -> bool:
        with suppress(ServiceError):  # the job goes on while Redis is away
            stored = self._store.records.get(record.id)
            if stored is None or stored.ticket != record.ticket:
                return False
            if not _is_frozen(self.horse_pid):  # else the lease runs out, and the sweeper steps in
                self._store.records.renew_lease(record)
            self._announce()
        return True

    def _reap(self, execution: Execution) -> None:
        kill_job_processes(self.horse_pid)
        os.waitpid(self.horse_pid, 0)
        self._horse_pid = 0
        self.executions.pop(execution.id, None)

    def _announce(self) -> None:
        self._store.require_key()
        seconds = self._settings.lease_seconds + self.dequeue_timeout
        announce_worker(self._store.records.redis, self._queue_name, self.name, seconds)

    def main_work_horse(self, job: Job, queue: Queue) -> None:
        assert self.pid is not None
        die_with_parent(self.pid)
        tune_for_one_operation()
        if self._queue_name == "conversions":
            os.nice(self._settings.conversion_niceness)
        super().main_work_horse(job, queue)


def _is_frozen(pid: int) -> bool:
    """Tell whether a signal or a debugger has stopped the process or one of its children."""
    stopped = (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        return any(each.status() in stopped for each in (process, *process.children()))
    return False
