import pytest
from redis import Redis

from pam_service.jobs.store import JobStore
from pam_service.settings import Settings
from tests.support.service import running_redis


@pytest.fixture(scope="session")
def redis_url():
    with running_redis() as url:
        yield url


@pytest.fixture
def new_settings(redis_url, tmp_path):
    """Makes settings for an empty Redis and an empty storage."""
    with Redis.from_url(redis_url) as redis:
        redis.flushall()
    return lambda **changes: Settings(**{"redis_url": redis_url, "data_dir": tmp_path, **changes})


@pytest.fixture
def store(new_settings):
    return JobStore(new_settings())


@pytest.fixture
def anyio_backend():
    return "asyncio"
