"""Connections to Redis."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from pam_service.jobs.errors import QueueUnavailable
from pam_service.settings import Settings, SettingsError

TIMEOUTS: dict[str, Any] = {"socket_connect_timeout": 2, "socket_timeout": 5}
# With no Redis configured, every call fails at once, as it does when Redis is down.
_NOWHERE = "unix:///dev/null"


def connect(settings: Settings) -> Redis:
    """Nothing is sent until first use. Callers decide whether to try again."""
    try:
        return Redis.from_url(
            settings.redis_url or _NOWHERE, retry=Retry(NoBackoff(), 0), **TIMEOUTS
        )
    except ValueError as error:
        raise SettingsError("PAM_REDIS_URL is not a valid Redis URL.") from error


@contextmanager
def reaching_redis() -> Iterator[None]:
    try:
        yield
    except RedisError as error:
        raise QueueUnavailable from error
