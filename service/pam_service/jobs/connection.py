"""Connections to Redis, which follow a failover behind one address."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

import redis
from msgspec.json import Decoder
from redis import ConnectionPool, Redis, RedisError, ResponseError, WatchError
from redis.backoff import NoBackoff
from redis.client import Pipeline
from redis.connection import Connection
from redis.retry import Retry

from pam_service.jobs.errors import QueueUnavailable
from pam_service.settings import Settings, SettingsError

TIMEOUTS: dict[str, Any] = {"socket_connect_timeout": 2, "socket_timeout": 5}
# With no Redis configured, every call fails at once, as it does when Redis is down.
_NOWHERE = "unix:///dev/null"
# What a replica answers to a write, to a read while it is cut off, and to a wait as it becomes one.
_REPLICA_CODES = ("READONLY", "MASTERDOWN", "UNBLOCKED")
_SECONDS_BETWEEN_FAILOVERS = 10
T = TypeVar("T")
Record = TypeVar("Record")


class _Demoted(redis.ConnectionError):
    """The server has become a replica. It did not run the command, so sending it again is safe."""


def connect(settings: Settings) -> Redis:
    """Nothing is sent until first use. Except after a failover, callers decide whether to retry."""
    retry = Retry(NoBackoff(), 1, is_retryable=lambda error: isinstance(error, _Demoted))
    try:
        client = Redis.from_url(settings.redis_url or _NOWHERE, retry=retry, **TIMEOUTS)
    except ValueError as error:
        raise SettingsError("PAM_REDIS_URL is not a valid Redis URL.") from error
    _leave_replicas(client.connection_pool)
    return client


@contextmanager
def reaching_redis() -> Iterator[None]:
    try:
        yield
    except RedisError as error:
        raise QueueUnavailable from error


def transact(
    redis: Redis, key: str, decoder: Decoder[Record], write: Callable[[Pipeline, Record], T]
) -> tuple[T | None, list[Any]]:
    """Runs `write` on the record under `key`, and again if that record changed meanwhile.

    Gives its result, or None if there is no record, and the replies to what it queued.
    """
    while True:
        with redis.pipeline() as transaction, suppress(WatchError):
            transaction.watch(key)  # type: ignore[no-untyped-call]
            data = cast(bytes | None, transaction.get(key))
            result = write(transaction, decoder.decode(data)) if data else None
            return result, transaction.execute() if len(transaction) else []


def texts(reply: object) -> list[str]:
    return [item.decode() for item in cast(list[bytes], reply)]


def error_code(error: RedisError) -> str:
    """The first word of Redis's refusal; for a discarded transaction, that of its reason."""
    if isinstance(error, _Demoted):
        return "READONLY"
    _, discarded, reason = str(error).partition("Transaction discarded because of: ")
    return reason.partition(" ")[0] if discarded else error.status_code or ""


def is_from_a_replica(error: RedisError) -> bool:
    return error_code(error) in _REPLICA_CODES


def _leave_replicas(pool: ConnectionPool) -> None:
    """A failover moves the address, but open connections stay with the former primary.

    redis-py replaces them only under Sentinel.
    """
    base: type[Connection] = pool.connection_class  # TCP, TLS or a Unix socket

    class ToThePrimary(base):  # type: ignore[valid-type,misc]
        _refused_at = float("-inf")

        def read_response(self, *args: Any, **kwargs: Any) -> Any:
            try:
                return super().read_response(*args, **kwargs)
            except ResponseError as error:
                if not is_from_a_replica(error):
                    raise
                pool.update_active_connections_for_reconnect()
                pool.disconnect(inuse_connections=False)
                earlier, self._refused_at = self._refused_at, time.monotonic()
                # If the address itself leads to a replica, a transaction would start over for ever.
                if self._refused_at - earlier < _SECONDS_BETWEEN_FAILOVERS:
                    raise
                self.disconnect()
                raise _Demoted from error

    pool.connection_class = ToThePrimary
