"""The RQ side. A queued RQ job is only a ticket: it names a record, which holds the truth."""

from contextlib import suppress
from typing import get_args

from redis import Redis
from redis.client import Pipeline
from rq import Queue
from rq.exceptions import InvalidJobOperation, NoSuchJobError
from rq.job import Job
from rq.serializers import JSONSerializer

from pam_core.dispatch.operation import QueueName
from pam_service.jobs.connection import reaching_redis
from pam_service.jobs.records import JobRecord

QUEUE_NAMES: tuple[QueueName, ...] = get_args(QueueName)
TASK = "pam_workers.tasks.run_job"
TICKET_VERSION = 1


def rq_queue(name: QueueName, redis: Redis) -> Queue:
    return Queue(f"pam-{name}", connection=redis, serializer=JSONSerializer)


class Tickets:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._queues = {name: rq_queue(name, redis) for name in QUEUE_NAMES}

    def issue(self, record: JobRecord, transaction: Pipeline) -> None:
        self._queues[record.queue].enqueue_call(
            TASK,
            args=(TICKET_VERSION, record.id, record.ticket),
            job_id=record.ticket_id,
            description=record.kind,
            timeout=-1,  # the worker enforces the limit from outside the job's process
            result_ttl=0,
            failure_ttl=60,
            at_front=record.ticket > 1 + record.needs_conversion,  # it has waited its turn here
            pipeline=transaction,
        )

    def waiting(self, records: list[JobRecord]) -> list[bool]:
        """Tell for each record whether its ticket is still in its queue."""
        queues = {record.queue for record in records}
        in_queue = {ticket for queue in queues for ticket in self.in_queue(queue)}
        return [record.ticket_id in in_queue for record in records]

    def in_queue(self, queue: QueueName) -> list[str]:
        return self._queues[queue].get_job_ids()

    def take(self, queue: QueueName, ticket_id: str) -> bool:
        """Remove the ticket from its queue. Give False if another worker was quicker."""
        return bool(self._redis.lrem(self._queues[queue].key, 1, ticket_id))

    @reaching_redis()
    def withdraw(self, record: JobRecord) -> None:
        """Remove the ticket from wherever it is: the queue, or the registries of a dead worker."""
        ticket_id = record.ticket_id
        with suppress(NoSuchJobError, InvalidJobOperation):  # gone already, or going
            Job.fetch(ticket_id, connection=self._redis, serializer=JSONSerializer).delete()
        # Last, since until now a worker could move it there.
        self._queues[record.queue].intermediate_queue.remove(ticket_id)


def job_id_in(ticket_id: str) -> str:
    return ticket_id.partition("-")[0]
