"""How readers are shared. The test plays the processes, to choose their sizes and when they end."""

import asyncio

import pytest

from pam_service.jobs.notifications import EndNotifications
from pam_service.jobs.reading import pool
from pam_service.jobs.records import JobRecord, new_job_id, now
from pam_service.settings import Settings

pytestmark = pytest.mark.anyio


@pytest.fixture
def processes(monkeypatch):
    """Every reader that was started. A request gives its new size, and an event to wait for."""
    started = []

    class Played(pool.ReaderProcess):
        held = 0

        def resident_bytes(self, listing_seconds):
            return self.held

        def __init__(self, *arguments):
            super().__init__(*arguments)
            started.append(self)

        async def ask(self, method, size=1, release=None):
            self.held = size
            while release and not release.is_set() and not self.stopped_by:
                await asyncio.sleep(0.001)
            if self.stopped_by:
                raise self.stopped_by
            return b"answer"

    monkeypatch.setattr(pool, "ReaderProcess", Played)
    monkeypatch.setattr(pool, "_WATCH_SECONDS", 0.001)
    return started


def new_pool(**settings):
    return pool.ReaderPool(Settings(**settings), None, EndNotifications(), lambda _: True)


def job_of(account):
    return JobRecord(id=new_job_id(), kind="filter", owner=None, account=account, created_at=now())


def alive(processes):
    return [process for process in processes if not process.is_gone]


async def test_a_caller_with_many_bundles_neither_delays_another_nor_takes_their_index(processes):
    readers, release = new_pool(), asyncio.Event()
    bens, anas = job_of("ben"), [job_of("ana") for _ in range(80)]
    async with asyncio.timeout(20):
        await readers.ask(bens, "search")
        for job in anas:
            await readers.ask(job, "memories")
        flood = asyncio.gather(
            *(readers.ask(job, "memories", 1, release) for job in anas[::-1] * 2)
        )
        await asyncio.sleep(0.05)
        assert await readers.ask(job_of("cy"), "memories") == b"answer"
        assert len(alive(processes)) == 8
        release.set()
        assert set(await flood) == {b"answer"}
    assert not processes[0].is_gone
    await readers.close()


async def test_readers_stay_within_one_jobs_memory_and_every_request_is_answered(processes):
    readers, release = new_pool(max_job_memory_bytes=100), asyncio.Event()
    async with asyncio.timeout(20):
        await readers.ask(job_of("idle"), "search", 40)
        searches = asyncio.gather(
            *(readers.ask(job_of(name), "search", 40, release) for name in "abcde")
        )
        while len(processes) < 6 or len(alive(processes)) > 2:
            await asyncio.sleep(0.01)
        assert "a" in [process.account for process in alive(processes)]
        assert await readers.ask(job_of("small"), "memories") == b"answer"
        release.set()
        assert await searches == [b"answer"] * 5
    await readers.close()


async def test_a_request_that_still_waits_when_the_pool_closes_starts_no_reader(processes):
    readers, never = new_pool(), asyncio.Event()
    asked = [readers.ask(job_of("ana"), "memories", 1, never) for _ in range(5)]
    outcomes = asyncio.gather(*asked, return_exceptions=True)
    await asyncio.sleep(0.05)
    await readers.close()
    assert all(isinstance(each, asyncio.CancelledError) for each in await outcomes)
    assert not alive(processes)
