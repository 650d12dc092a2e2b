"""Job records in Redis. A change, its indexes, its ticket and its counters are one transaction."""

from collections.abc import Callable
from functools import partial
from typing import cast

import msgspec
from redis import Redis
from redis.client import Pipeline

from pam_core.dispatch.operation import QueueName
from pam_service.jobs import quota
from pam_service.jobs.connection import reaching_redis, texts, transact
from pam_service.jobs.queue import Tickets
from pam_service.jobs.records import JobRecord, Stage, now
from pam_service.jobs.tallies import count_ending

ENDINGS_CHANNEL = "pam:endings"
JOB_EXPIRY = "pam:expiry"
UPLOAD_EXPIRY = "pam:upload-expiry"

# Gives the record as it should be, or None to leave it alone.
Change = Callable[[JobRecord], JobRecord | None]

_DECODER = msgspec.json.Decoder(JobRecord)


class JobRecords:
    def __init__(self, redis: Redis, lease_seconds: int) -> None:
        self.redis = redis
        self.tickets = Tickets(redis)
        self._lease_seconds = lease_seconds

    @reaching_redis()
    def get_many(self, job_ids: list[str]) -> list[JobRecord]:
        """The jobs that exist, in the order given."""
        stored = self.redis.mget(map(_record_key, job_ids)) if job_ids else []
        return [_DECODER.decode(data) for data in stored if data]

    def get(self, job_id: str) -> JobRecord | None:
        return next(iter(self.get_many([job_id])), None)

    @reaching_redis()
    def add(self, record: JobRecord) -> tuple[int, int]:
        """Gives the account's open jobs and the queue's waiting jobs, this one included."""
        with self.redis.pipeline() as transaction:
            self._write(transaction, None, record)
            transaction.zcard(open_key(record.account))
            transaction.zcard(stage_key(record.first_queue, "uploading"))
            transaction.zcard(stage_key(record.first_queue, "queued"))
            *_, open_jobs, uploading, queued = transaction.execute()
        return open_jobs, uploading + queued

    @reaching_redis()
    def update(self, job_id: str, change: Change, *, remove: bool = False) -> JobRecord | None:
        """Gives the changed record; None if the job is gone or `change` declined."""

        def write(transaction: Pipeline, old: JobRecord) -> JobRecord | None:
            if (new := change(old)) is None:
                return None
            if new.idempotency_key and not old.idempotency_key:
                key = _idempotency_key(new.idempotency_key)
                transaction.watch(key)  # type: ignore[no-untyped-call]
                if self.holder_of(new.idempotency_key):
                    return None
            transaction.multi()
            self._write(transaction, old, None if remove else new)
            return new

        return transact(self.redis, _record_key(job_id), _DECODER, write)[0]

    def remove(
        self, job_id: str, when: Callable[[JobRecord], bool] = lambda _: True
    ) -> JobRecord | None:
        """Gives the record as it last stood; None if the job is gone or `when` declined."""
        return self.update(job_id, lambda old: old if when(old) else None, remove=True)

    @reaching_redis()
    def holder_of(self, idempotency_key: str) -> JobRecord | None:
        job_id = cast(bytes | None, self.redis.get(_idempotency_key(idempotency_key)))
        return self.get(job_id.decode()) if job_id else None

    @reaching_redis()
    def renew_lease(self, record: JobRecord) -> None:
        """Say that the process which uploads or runs this job is alive."""
        self.redis.set(_lease_key(record), "", ex=self._lease_seconds)

    @reaching_redis()
    def unattended(self, queue: QueueName) -> list[JobRecord]:
        """Open jobs that no process holds and no ticket waits for, as of this instant."""
        queued = self.in_stage(queue, "queued")
        waiting = self.tickets.waiting(queued)
        held = self.in_stage(queue, "uploading") + self.in_stage(queue, "running")
        leased = (
            [lease is not None for lease in self.redis.mget(map(_lease_key, held))] if held else []
        )
        return [job for job, seen in zip(queued + held, waiting + leased, strict=True) if not seen]

    @reaching_redis()
    def in_stage(self, queue: QueueName, stage: Stage) -> list[JobRecord]:
        """List the jobs in this stage, oldest first."""
        return self.get_many(texts(self.redis.zrange(stage_key(queue, stage), 0, -1)))

    @reaching_redis()
    def expired(self, most: int) -> list[str]:
        """Gives the ids of jobs and of uploads."""
        due = partial(self.redis.zrangebyscore, min=0, max=now().timestamp(), start=0, num=most)
        return texts(due(JOB_EXPIRY)) + texts(due(UPLOAD_EXPIRY))

    @reaching_redis()
    def owned_by(self, owner: str, before: str | None, most: int) -> list[str]:
        """Positions in the owner's list, newest first. Each is a time, a dot and a job id."""
        newest = f"({before}" if before else "+"
        return texts(self.redis.zrevrangebylex(_owned_key(owner), newest, "-", start=0, num=most))

    @reaching_redis()
    def open_ids(self, account: str) -> list[str]:
        """The account's jobs that have not ended, and its unfinished resumable uploads."""
        return texts(self.redis.zrange(open_key(account), 0, -1))

    @reaching_redis()
    def charge(self, seen: JobRecord, size: int, most: int) -> bool | None:
        """Count an open job for `size` bytes, if that fits. None if it is no longer as seen."""

        def write(transaction: Pipeline, record: JobRecord) -> None:
            if record.continues(seen):
                transaction.multi()
                quota.charge(transaction, seen.account, seen.id, size, most)

        _, replies = transact(self.redis, _record_key(seen.id), _DECODER, write)
        return bool(replies[0]) if replies else None

    def _write(self, transaction: Pipeline, old: JobRecord | None, new: JobRecord | None) -> None:
        before, after = _index_entries(old), _index_entries(new)
        for index, member, _ in before - after:
            transaction.zrem(index, member)
        for index, member, score in after - before:
            transaction.zadd(index, {member: score})
        if old and (new is None or new.stage != old.stage):
            transaction.delete(_lease_key(old))
        if new:
            transaction.set(_record_key(new.id), msgspec.json.encode(new))
            if old is None or not new.continues(old):
                self._enter_stage(transaction, new)
        elif old:
            transaction.delete(_record_key(old.id))
            quota.release(transaction, old.account, old.id)
            transaction.publish(ENDINGS_CHANNEL, old.id)
            if old.idempotency_key and not old.expired:  # once expired, the key may be another's
                transaction.delete(_idempotency_key(old.idempotency_key))

    def _enter_stage(self, transaction: Pipeline, record: JobRecord) -> None:
        if record.idempotency_key:
            key = _idempotency_key(record.idempotency_key)
            transaction.set(key, record.id, pxat=record.expires_at)
        if record.stage == "queued":
            self.tickets.issue(record, transaction)
        elif record.ended:
            count_ending(transaction, record)
            quota.charge(transaction, record.account, record.id, sum(record.outputs.values()))
            transaction.publish(ENDINGS_CHANNEL, record.id)
        else:
            transaction.set(_lease_key(record), "", ex=self._lease_seconds)


def _index_entries(record: JobRecord | None) -> set[tuple[str, str, float]]:
    """The sorted sets that list this record: key, member and score."""
    if record is None:
        return set()
    created = record.created_at.timestamp()
    entries: set[tuple[str, str, float]] = set()
    if record.expires_at:
        entries.add((JOB_EXPIRY, record.id, record.expires_at.timestamp()))
    else:
        entries.add((stage_key(record.first_queue, record.stage), record.id, created))
        entries.add((open_key(record.account), record.id, 0))
    if record.owner and record.stage != "uploading":
        entries.add((_owned_key(record.owner), f"{round(created * 1e6):017}.{record.id}", 0))
    return entries


def _record_key(job_id: str) -> str:
    return f"pam:job:{job_id}"


def _lease_key(record: JobRecord) -> str:
    return f"pam:lease:{record.id}:{record.ticket}"


def stage_key(queue: QueueName, stage: Stage) -> str:
    return f"pam:{stage}:{queue}"


def open_key(account: str) -> str:
    return f"pam:open:{account}"


def _owned_key(owner: str) -> str:
    return f"pam:owned:{owner}"


def _idempotency_key(digest: str) -> str:
    return f"pam:idempotency:{digest}"
