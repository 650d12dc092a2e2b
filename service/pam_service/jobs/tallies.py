"""Figures that all processes share through Redis: ended jobs, live workers, request rates."""

from collections import Counter
from typing import cast

from redis import Redis
from redis.client import Pipeline

from pam_core.dispatch.operation import QueueName
from pam_service.jobs.connection import reaching_redis
from pam_service.jobs.records import JobRecord

DURATION_BUCKETS = (0.1, 0.5, 1.0, 5.0, 15.0, 60.0, 300.0, 1800.0, float("inf"))
_ENDINGS = "pam:tally:endings"


def count_ending(transaction: Pipeline, record: JobRecord) -> None:
    outcome = record.failure.code if record.failure else "succeeded"
    transaction.hincrby(_ENDINGS, f"outcome {record.kind} {outcome}", 1)
    if record.started_at and record.finished_at:
        seconds = max(0.0, (record.finished_at - record.started_at).total_seconds())
        bucket = next(bound for bound in DURATION_BUCKETS if seconds <= bound)
        transaction.hincrby(_ENDINGS, f"bucket {record.kind} {bucket}", 1)
        transaction.hincrby(_ENDINGS, f"milliseconds {record.kind}", round(seconds * 1000))


@reaching_redis()
def ending_counts(redis: Redis) -> Counter[tuple[str, ...]]:
    """Give the counts of `count_ending`, by the words of each field."""
    fields = cast(dict[bytes, bytes], redis.hgetall(_ENDINGS))
    return Counter({tuple(name.decode().split()): int(count) for name, count in fields.items()})


@reaching_redis()
def announce_worker(redis: Redis, queue: QueueName, name: str, seconds: int) -> None:
    """Count the worker as live for `seconds`, by Redis's clock, which all hosts share."""
    clock, _ = redis.time()
    with redis.pipeline() as transaction:
        transaction.zadd(_workers_key(queue), {name: clock + seconds})
        transaction.zremrangebyscore(_workers_key(queue), 0, clock)
        transaction.execute()


@reaching_redis()
def live_workers(redis: Redis, queue: QueueName) -> int:
    clock, _ = redis.time()
    return redis.zcount(_workers_key(queue), f"({clock}", "+inf")


@reaching_redis()
def count_request(redis: Redis, account: str) -> tuple[int, int]:
    """Gives the account's requests in its current minute, and the seconds left of that minute."""
    key = f"pam:rate:{account}"
    with redis.pipeline() as transaction:
        transaction.set(key, 0, ex=60, nx=True)
        transaction.incr(key)
        transaction.ttl(key)
        _, requests, seconds_left = transaction.execute()
    return requests, max(1, seconds_left)


def _workers_key(queue: QueueName) -> str:
    return f"pam:workers:{queue}"
