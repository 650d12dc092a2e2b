"""The jobs client on a real Redis. The test plays the worker, to choose when each step comes."""

import asyncio
import hashlib
import os
import re
from functools import partial

import msgspec
import pytest
from prometheus_client.parser import text_string_to_metric_families

from pam_core.errors import InvalidOption, LimitExceeded
from pam_schemas.options import ConvertOptions
from pam_service.jobs import Caller, Jobs, ServiceError, client
from pam_service.jobs.errors import QueueUnavailable
from pam_service.jobs.record_store import JobRecords
from pam_service.jobs.records import REQUEST_FILE, Failure, JobRequest
from pam_service.jobs.resumable.records import UploadMetadata
from pam_workers.sweeper import Sweeper

pytestmark = pytest.mark.anyio
ALICE, BOB = Caller("alice", "127.0.0.1"), Caller("bob", "127.0.0.1")


async def submit(jobs, caller=ALICE, body=b"{}", kind="convert", key=None, **options):
    async with jobs.admit(kind, caller, idempotency_key=key) as upload:
        await upload.begin_file("export.json")
        await upload.write(body)
        return await upload.submit(ConvertOptions(**options), "request-1")


def succeed(store, record, bundle=b"bundle"):
    store.storage.put(record.id, record.file_of("bundle"), bundle)
    store.finish(record, outputs={"bundle": len(bundle)})


async def refusal(awaitable):
    with pytest.raises(ServiceError) as caught:
        await awaitable
    return caught.value.code


async def read(download, *span):
    return b"".join([chunk async for chunk in download.read(*span or (0, download.size))])


def job_keys(store):
    shared = (b"rq:queues", b"pam:tally:endings", b"pam:storage-swept", b"pam:key-in-use")
    keys = set(store.records.redis.keys()).difference(shared)
    # A last renewal of a lease may cross the job's end. It lapses by itself.
    return [key for key in keys if not key.startswith(b"pam:lease:")]


@pytest.fixture
async def jobs(new_settings):
    async with Jobs(new_settings()) as jobs:
        yield jobs


async def test_an_upload_to_convert_has_the_checksum_of_each_file_that_is_no_archive(jobs, store):
    files = [b"[" + bytes(range(256)) * 9000, b"PK\3\4...", b"", b"{}"]
    async with jobs.admit("convert", ALICE) as upload:
        for data in files:
            await upload.begin_file("file")
            for start in range(0, len(data), 700_000):
                await upload.write(data[start : start + 700_000])
        job = await upload.submit(ConvertOptions())

    request = msgspec.json.decode(store.storage.get(job.id, REQUEST_FILE), type=JobRequest)
    first, last = (hashlib.sha256(data).hexdigest() for data in (files[0], files[-1]))
    assert [file.sha256 for file in request.files] == [first, None, None, last]


async def test_a_job_from_upload_to_download(jobs, store):
    data = bytes(range(256)) * 12_000
    job = await submit(jobs, body=data)
    assert store.storage.get(job.id, "upload-0") == data
    assert await refusal(jobs.download(job.id, ALICE, "bundle")) == "job-not-finished"

    succeed(store, store.claim(job.id, 1), data)
    download = await jobs.download(job.id, ALICE, "bundle")
    assert await read(download) == data
    assert await read(download, 5, 2_000_001) == data[5:2_000_001]
    assert store.storage.listing() == {job.id: ["bundle.1"]}


async def test_a_waiting_request_is_woken_without_polling(jobs, store, monkeypatch):
    monkeypatch.setattr(client, "_RECHECK_SECONDS", 1000)
    ends, deleted, stays = [await submit(jobs) for _ in range(3)]
    waits = [
        asyncio.create_task(jobs.get(job.id, ALICE, wait=1000)) for job in (ends, deleted, stays)
    ]
    await asyncio.sleep(0.2)
    async with asyncio.timeout(20):
        succeed(store, store.claim(ends.id, 1))
        assert (await waits[0]).status == "succeeded"
        await jobs.delete(deleted.id, ALICE)
        assert await refusal(waits[1]) == "job-not-found"
        jobs.stop_waiting()
        assert (await waits[2]).status == "queued"


async def test_a_job_exists_for_its_owner_alone(jobs):
    job, download = await submit(jobs), partial(jobs.download, output="bundle")
    for stranger in (BOB, Caller(None, "127.0.0.1")):
        for action in (jobs.get, partial(jobs.ask, method="memories"), download, jobs.delete):
            assert await refusal(action(job.id, stranger)) == "job-not-found"
    assert (await jobs.page(BOB, 10)).jobs == []


async def test_pages_hold_each_job_once_and_newest_first(jobs):
    made = [await submit(jobs) for _ in range(5)]
    first = await jobs.page(ALICE, 3)
    await jobs.delete(first.jobs[-1].id, ALICE)
    second = await jobs.page(ALICE, 2, first.next_cursor)
    assert first.jobs + second.jobs == made[::-1]
    assert second.next_cursor is None
    with pytest.raises(InvalidOption):
        await jobs.page(ALICE, 2, "nonsense")


async def test_retries_give_one_job_even_at_the_same_time(jobs, store):
    retries = await asyncio.gather(*(submit(jobs, key="k") for _ in range(8)))
    (job_id,) = {job.id for job in retries}
    assert list(store.storage.listing()) == [job_id]
    for other in ({"body": b"[]"}, {"kind": "merge"}, {"owner_id": "o"}):
        assert await refusal(submit(jobs, key="k", **other)) == "idempotency-key-reused"
    assert (await submit(jobs, BOB, key="k")).id != job_id

    await jobs.delete(job_id, ALICE)
    assert (await submit(jobs, key="k")).id != job_id


async def test_quotas_refuse_before_the_body_and_spare_a_retry(new_settings, store):
    async with Jobs(new_settings(max_open_jobs=2, max_queue_length=3)) as jobs:
        first, _ = await submit(jobs, key="k"), await submit(jobs)
        assert await refusal(jobs.admit("convert", ALICE).__aenter__()) == "too-many-jobs"
        assert (await submit(jobs, key="k")).id == first.id

        async with jobs.admit("convert", BOB):  # an upload under way holds its place
            assert await refusal(submit(jobs, BOB)) == "queue-full"
        assert (await submit(jobs, BOB, kind="validate")).status == "queued"

        succeed(store, store.claim(first.id, 1))
        assert (await submit(jobs)).status == "queued"


async def test_the_rate_is_counted_for_each_caller_over_all_processes(new_settings):
    one, other = (Jobs(new_settings(max_requests_per_minute=2)) for _ in range(2))
    await one.check_rate(ALICE)
    await other.check_rate(ALICE)
    assert await refusal(one.check_rate(ALICE)) == "rate-limited"
    await one.check_rate(BOB)


async def test_an_upload_larger_than_the_free_space_is_refused_unread(jobs):
    upload = jobs.admit("convert", ALICE, expected_bytes=1 << 60)
    assert await refusal(upload.__aenter__()) == "storage-full"


async def test_refused_cancelled_and_deleted_uploads_leave_nothing(new_settings, store):
    async def send_forever(upload):
        async with upload:
            await upload.begin_file("a")
            while True:
                await upload.write(bytes(1 << 20))
                await asyncio.sleep(0.005)

    async with Jobs(new_settings(max_upload_files=1)) as jobs:
        with pytest.raises(LimitExceeded, match="PAM_MAX_UPLOAD_FILES"):
            async with jobs.admit("convert", ALICE) as upload:
                await upload.begin_file("a")
                await upload.begin_file("b")
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(send_forever(jobs.admit("convert", ALICE)), 0.1)
        await jobs.delete((await submit(jobs, key="k")).id, ALICE)
    assert store.storage.listing() == {}
    assert job_keys(store) == []


async def test_an_attempt_given_up_for_dead_can_change_nothing(jobs, store):
    job = await submit(jobs)
    first = store.claim(job.id, 1)
    store.retry(first)
    assert store.claim(job.id, 1) is None
    second = store.claim(job.id, 2)

    succeed(store, first, b"stale")
    assert (await jobs.get(job.id, ALICE)).status == "running"
    succeed(store, second, b"fresh")
    store.finish(second, Failure("internal-error", "late"))
    assert await read(await jobs.download(job.id, ALICE, "bundle")) == b"fresh"
    assert store.storage.listing() == {job.id: ["bundle.2"]}


async def sweep_until(store, condition):
    sweeper = Sweeper(store)
    async with asyncio.timeout(30):
        while not condition():
            sweeper.recover()
            sweeper.erase()
            await asyncio.sleep(0.05)


async def test_a_ticket_lost_between_queue_and_claim_is_issued_again(jobs, store):
    lost, waiting = await submit(jobs), await submit(jobs)
    store.records.redis.lpop("rq:queue:pam-conversions")
    await sweep_until(store, lambda: store.records.get(lost.id).ticket == 2)
    assert store.records.get(waiting.id).ticket == 1
    assert store.claim(lost.id, 2).tries == 1


async def test_the_sweeper_erases_the_expired_and_the_orphaned_and_spares_a_slow_upload(
    new_settings, store
):
    settings = new_settings(retention_seconds=1, lease_seconds=1)
    store.settings = settings
    store.storage.put("0" * 32, "upload-0", b"its record was lost")
    async with Jobs(settings) as jobs, jobs.admit("convert", ALICE) as slow:
        await slow.begin_file("slow")
        ended = await submit(jobs, key="k")
        succeed(store, store.claim(ended.id, 1))
        store.records.tickets.withdraw(store.records.get(ended.id))
        await sweep_until(store, lambda: len(store.storage.listing()) == 1)
        assert await refusal(jobs.get(ended.id, ALICE)) == "job-not-found"

        later = asyncio.create_task(asyncio.sleep(1.5))
        await sweep_until(store, later.done)
        job = await slow.submit(ConvertOptions())
        assert list(store.storage.listing()) == [job.id]
        await jobs.delete(job.id, ALICE)
    assert job_keys(store) == []


async def test_metrics_count_what_happened(jobs, store):
    good, bad, _ = [await submit(jobs) for _ in range(3)]
    succeed(store, store.claim(good.id, 1))
    store.finish(store.claim(bad.id, 1), Failure("export-empty", "Nothing."))
    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families((await jobs.metrics()).decode())
        for sample in family.samples
    }
    assert samples["pam_jobs_total", "convert", "succeeded"] == 1
    assert samples["pam_jobs_total", "convert", "export-empty"] == 1
    assert samples["pam_job_duration_seconds_count", "convert"] == 2
    assert samples["pam_queue_depth", "conversions"] == 1
    assert samples["pam_queue_oldest_age_seconds", "conversions"] > 0
    assert samples["pam_workers", "conversions"] == 0


@pytest.mark.parametrize("quota", [0, 10**6])
async def test_the_stored_bytes_of_all_callers_are_a_metric(new_settings, store, quota):
    async def stored():
        return float(re.search(rb"(?m)^pam_stored_bytes (.+)", await jobs.metrics())[1])

    async with Jobs(new_settings(max_stored_bytes=quota)) as jobs:
        assert await stored() == 0
        job = await submit(jobs, body=bytes(1000))
        upload = await jobs.uploads.create(BOB, 200, UploadMetadata())
        if quota:
            assert await refusal(submit(jobs, body=bytes(quota))) == "quota-exceeded"
        assert await stored() == 1200
        succeed(store, store.claim(job.id, 1), bytes(30))
        assert await stored() == 230
        await jobs.delete(job.id, ALICE)
        await jobs.delete_upload(upload.id, BOB)
        assert await stored() == 0


@pytest.mark.parametrize("configured", [True, False])
async def test_without_redis_jobs_are_unavailable_and_the_rest_goes_on(
    new_settings, tmp_path, configured
):
    url = f"unix://{tmp_path}/gone" if configured else None
    async with Jobs(new_settings(redis_url=url, max_requests_per_minute=1)) as jobs:
        await jobs.check_rate(ALICE)
        assert await refusal(submit(jobs)) == "queue-unavailable"
        assert await refusal(jobs.get("0" * 32, ALICE)) == "queue-unavailable"
        assert await jobs.probe.readiness() == ({}, ["Redis does not answer; check PAM_REDIS_URL."])
        assert (await jobs.metrics()).endswith(b"gauge\npam_redis_up 0.0\n")


async def test_readiness_says_what_is_wrong_with_the_storage(jobs, tmp_path, monkeypatch):
    await jobs.probe.readiness()  # the check of the start may still be running
    with monkeypatch.context() as patch:
        patch.setattr(os, "statvfs", lambda _: os.statvfs_result([4096] * 3 + [0] * 7))
        assert "The storage is full" in (await jobs.probe.readiness())[1][0]
    (tmp_path / "storage").rmdir()
    assert "No such file" in (await jobs.probe.readiness())[1][0]


async def test_a_job_that_redis_took_without_replying_keeps_its_upload(jobs, store, monkeypatch):
    update = JobRecords.update

    def lose_the_reply(*arguments, **options):
        update(*arguments, **options)
        raise QueueUnavailable

    with monkeypatch.context() as patch:
        patch.setattr(JobRecords, "update", lose_the_reply)
        assert await refusal(submit(jobs, key="k")) == "queue-unavailable"
    retried = await submit(jobs, key="k")
    assert list(store.storage.listing()) == [retried.id]
    assert store.storage.get(retried.id, "upload-0") == b"{}"
