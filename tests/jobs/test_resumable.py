"""Resumable uploads and the quota on a real Redis, where the test chooses when each step comes."""

import asyncio
import contextvars
import io
import json
import random
import shutil
from datetime import timedelta
from pathlib import Path

import pytest
import time_machine

from pam_schemas.options import ConvertOptions
from pam_service.jobs import Caller, Jobs, ServiceError, quota
from pam_service.jobs.records import is_job_id, now
from pam_service.jobs.resumable import client, reader
from pam_service.jobs.resumable.client import PieceWriter
from pam_service.jobs.resumable.reader import upload_as_input
from pam_service.jobs.resumable.records import UploadMetadata
from pam_service.jobs.store import JobStore
from pam_workers.attempt import Attempt
from pam_workers.sweeper import Sweeper

pytestmark = pytest.mark.anyio
ALICE = Caller("alice", "127.0.0.1")
DATA = random.Random(1).randbytes(3000)
STORED = Path(__file__).parent / "stored/upload-1"


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(client, "SMALLEST_PIECE_BYTES", 100)
    monkeypatch.setattr(client, "LARGEST_PIECE_BYTES", 1000)


def create(store, length=3000):
    return store.uploads.create(ALICE, length, UploadMetadata()).id


def new_writer(store, upload):
    return PieceWriter(
        store.uploads, store.uploads.take_turn(store.uploads.find(upload, ALICE.owner))
    )


def append(store, upload, *batches):
    writing = new_writer(store, upload)
    for batch in batches:
        writing.write(batch)
    writing.close(keep=True)


def in_pieces(store, size):
    upload = create(store)
    for start in range(0, len(DATA), size):
        append(store, upload, DATA[start : start + size])
    return upload


def opened(store, upload):
    return upload_as_input(store.uploads, upload, ALICE.owner).open()


def files(store, upload):
    return sorted(store.storage.listing(upload).get(upload, []))


def sweep(store):
    store.records.redis.delete("pam:storage-swept")
    Sweeper(store).erase()


def refusal(action):
    with pytest.raises(ServiceError) as caught:
        action()
    return caught.value.code


def left_in_redis(store):
    return set(store.records.redis.keys("pam:*")) - {
        b"pam:storage-swept",
        b"pam:key-in-use",
        b"pam:tally:endings",
    }


async def submit(jobs, *inputs):
    async with jobs.admit("convert", ALICE) as upload:
        return await upload.submit(ConvertOptions(), inputs=inputs)


def test_tiny_pieces_are_joined_as_they_come(store):
    upload = in_pieces(store, 10)

    assert len(files(store, upload)) == 1 + len(DATA) // 100
    assert store.records.redis.hlen(f"pam:pieces:{upload}") == len(DATA) // 100
    assert opened(store, upload).read() == DATA


@pytest.mark.parametrize("in_a_bucket", [False, True])
def test_reading_may_jump_between_pieces(store, new_settings, monkeypatch, in_a_bucket):
    upload, rng, opens = in_pieces(store, 130), random.Random(2), []
    if in_a_bucket:
        store.uploads.settings = new_settings(storage_url="s3://bucket")
    monkeypatch.setattr(reader, "_JUMPS_BEFORE_COPYING", 3)
    open_file = store.storage.open
    monkeypatch.setattr(store.storage, "open", lambda *name: opens.append(1) or open_file(*name))

    with opened(store, upload) as stream:
        for _ in range(200):
            start, size = rng.randrange(3100), rng.randrange(400)
            stream.raw.seek(start)
            assert stream.raw.read(size) == DATA[start : start + size]
        assert stream.seek(0, io.SEEK_END) == len(DATA)
    assert (len(opens) < 50) == in_a_bucket


@pytest.mark.parametrize("start", [0, 1000, 2000])
def test_a_missing_piece_is_noticed(store, start):
    upload = in_pieces(store, 1000)
    store.records.redis.hdel(f"pam:pieces:{upload}", start)

    assert refusal(lambda: opened(store, upload).read()) == "stored-file-unreadable"


def test_a_crash_loses_only_the_open_piece_of_a_long_request(store):
    upload = create(store)
    crashed = new_writer(store, upload)
    for start in range(0, 2500, 500):
        crashed.write(DATA[start : start + 500])
    sweep(store)  # it cannot know that the writer is dead
    assert "piece-2000.1" in files(store, upload)

    assert store.uploads.find(upload, ALICE.owner).offset == 2000
    append(store, upload, DATA[2000:])
    sweep(store)
    assert files(store, upload) == ["metadata", "piece-0.1", "piece-1000.1", "piece-2000.2"]
    assert opened(store, upload).read() == DATA
    crashed.close(keep=False)


@pytest.mark.parametrize("has_begun", [False, True])
def test_a_later_request_takes_over_and_the_earlier_changes_nothing(store, has_begun):
    upload = create(store)
    append(store, upload, DATA[:5])
    seen, earlier = store.uploads.find(upload, ALICE.owner), new_writer(store, upload)
    if has_begun:
        earlier.write(b"stale")
    append(store, upload, DATA[5:])

    assert refusal(lambda: (earlier.write(b"stale"), earlier.close(keep=True))) == "upload-conflict"
    assert refusal(lambda: store.uploads.take_turn(seen)) == "upload-conflict"
    assert files(store, upload) == ["metadata", "piece-0.3"]
    assert opened(store, upload).read() == DATA


def test_a_writer_stops_when_its_upload_is_deleted(store, monkeypatch):
    monkeypatch.setattr(client, "CHECK_SECONDS", 0)
    upload = create(store)
    writing = new_writer(store, upload)
    writing.write(b"1")
    store.remove(upload)

    assert refusal(lambda: writing.write(b"2")) == "upload-not-found"
    assert store.storage.listing() == {} and not left_in_redis(store)


async def test_a_request_that_is_cancelled_keeps_what_it_brought(store):
    upload, arrived = create(store), asyncio.Event()

    async def body():
        yield DATA[:7]
        arrived.set()
        await asyncio.Future()

    async with Jobs(store.settings) as jobs:
        record = await jobs.uploads.get(upload, ALICE)
        request = asyncio.create_task(jobs.uploads.append(record, 0, body(), 0))
        await arrived.wait()
        request.cancel()
        await asyncio.wait([request])
        assert (await jobs.uploads.get(upload, ALICE)).offset == 7


def test_an_upload_expires_a_retention_period_after_its_last_piece(store):
    finished, idle, active = in_pieces(store, 3000), create(store), create(store)
    with time_machine.travel(now() + timedelta(hours=23)) as clock:
        append(store, active, b"1")
        clock.shift(timedelta(hours=2))
        assert refusal(lambda: opened(store, finished)) == "upload-not-found"
        assert refusal(lambda: append(store, idle, b"1")) == "upload-not-found"
        sweep(store)
        assert list(store.storage.listing()) == [active]
        clock.shift(timedelta(hours=23))
        sweep(store)
    assert store.storage.listing() == {} and not left_in_redis(store)


async def test_a_brief_upload_expires_soon_after_a_job_unless_another_names_it(store):
    def time_left(upload):
        return store.uploads.find(upload, ALICE.owner).expires_at - now()

    usual = in_pieces(store, 3000)
    brief = store.uploads.create(ALICE, 3000, UploadMetadata(is_brief=True)).id
    append(store, brief, DATA)
    async with Jobs(store.settings) as jobs:
        record = store.claim((await submit(jobs, usual, brief)).id, 1)
        contextvars.copy_context().run(Attempt(record, store, store.settings.runtime()).run)
        assert timedelta(minutes=9) < time_left(brief) <= timedelta(minutes=10)
        assert time_left(usual) > timedelta(hours=23)
        await jobs.require_input(brief, ALICE)
    assert time_left(brief) > timedelta(hours=23)


async def test_a_job_fails_if_its_upload_goes_first(store):
    upload = in_pieces(store, 3000)
    async with Jobs(store.settings) as jobs:
        record = store.claim((await submit(jobs, upload)).id, 1)
        await jobs.delete_upload(upload, ALICE)

    contextvars.copy_context().run(Attempt(record, store, store.settings.runtime()).run)
    assert store.records.get(record.id).failure.code == "upload-not-found"


def test_the_sweeper_erases_files_without_a_record(store):
    lost, later = create(store), create(store)
    store.records.redis.delete(f"pam:upload:{lost}")
    sweep(store)

    assert list(store.storage.listing()) == [later]


def test_the_first_releases_sweeper_does_not_take_an_upload_for_a_lost_job(store):
    """It erases folders that are named like a job, and jobs that `pam:expiry` lists."""
    in_pieces(store, 3000)

    (folder,) = (store.settings.data_dir / "storage").iterdir()
    assert not is_job_id(folder.name) and not store.records.redis.exists("pam:expiry")


def test_an_upload_as_version_1_stored_it_is_counted_resumed_and_erased(new_settings, tmp_path):
    keys = ("a key for the stored test files alone",)
    shutil.copytree(STORED / "storage", tmp_path / "storage")
    store = JobStore(new_settings(encryption_keys=keys, max_stored_bytes=50))
    for command in json.loads((STORED / "redis.json").read_text()):
        store.records.redis.execute_command(*command)
    (upload,) = store.storage.listing()

    assert refusal(lambda: create(store, 10)) == "quota-exceeded"
    append(store, upload, b"and ended after.")
    file = upload_as_input(store.uploads, upload, ALICE.owner)
    assert (file.name, file.open().read()) == (
        "notes.txt",
        b"Begun before an upgrade, and ended after.",
    )
    assert store.erase_all(ALICE) == (0, 1)
    # That release gave this list a time to live.
    assert left_in_redis(store) == {f"pam:stored-until:{ALICE.account}".encode()}


async def test_erasing_reaches_every_stage_and_leaves_nothing(store):
    async with Jobs(store.settings) as jobs:
        _queued, running, *ended = [(await submit(jobs)).id for _ in range(7)]
        store.claim(running, 1)
        for job_id in ended:
            store.finish(store.claim(job_id, 1), outputs={"report": 5})
        create(store)

        assert await jobs.erase_all(ALICE) == (7, 1)
    assert store.storage.listing() == {} and not left_in_redis(store)


def test_a_charge_is_exact_can_shrink_and_outlasts_an_earlier_time_to_live(store):
    redis = store.records.redis

    def fits(id, size):
        return quota.charge(redis, "a", id, size, 10**15)

    assert fits("large", 10**15 - 1) and fits("small", 1) and not fits("new", 1)
    redis.expire("pam:stored:a", 100)
    assert fits("large", 5) and fits("new", 10**15 - 6) and not fits("more", 0)
    assert (redis.ttl("pam:stored:a"), quota.stored_by_everyone(redis)) == (-1, 10**15)
