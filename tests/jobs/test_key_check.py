"""A process with the wrong encryption key is not ready, and stores nothing."""

from itertools import pairwise

import pytest

from pam_service.jobs import Jobs
from pam_service.jobs.errors import StorageUnavailable
from pam_service.jobs.readiness import storage_fault
from pam_service.jobs.resumable.records import UploadMetadata
from pam_service.jobs.store import JobStore
from pam_workers.sweeper import Sweeper
from tests.jobs.test_client import ALICE, refusal, submit, succeed

pytestmark = pytest.mark.anyio
OLD, NEW = "o" * 32, "n" * 32


@pytest.fixture
def with_keys(new_settings):
    return lambda *keys: new_settings(encryption_keys=keys)


def is_ready(settings):
    fault = storage_fault(JobStore(settings))
    assert fault is None or "PAM_ENCRYPTION_KEYS" in fault
    return fault is None


def stop_all(settings):
    JobStore(settings).records.redis.delete("pam:key-in-use")


def test_processes_must_agree_even_before_anything_is_stored(with_keys):
    assert is_ready(with_keys(OLD))
    assert not is_ready(with_keys(NEW))
    assert is_ready(with_keys(OLD))
    stop_all(with_keys(OLD))
    assert is_ready(with_keys(NEW))


@pytest.mark.parametrize("stored", ["queued job", "ended job", "upload"])
async def test_the_first_process_needs_the_key_of_what_is_stored(with_keys, stored):
    store = JobStore(with_keys(OLD))
    async with Jobs(with_keys(OLD)) as jobs:
        await jobs.probe.readiness()
        if stored == "upload":
            await jobs.uploads.create(ALICE, 1, UploadMetadata())
        else:
            job = await submit(jobs)
        if stored == "ended job":
            succeed(store, store.claim(job.id, 1))
    stop_all(with_keys(OLD))
    before = store.storage.listing()

    async with Jobs(with_keys(NEW)) as jobs:
        assert "PAM_ENCRYPTION_KEYS" in (await jobs.probe.readiness())[1][0]
        assert await refusal(submit(jobs)) == "storage-unavailable"
        creating = jobs.uploads.create(ALICE, 1, UploadMetadata())
        assert await refusal(creating) == "storage-unavailable"
    assert store.storage.listing() == before
    assert is_ready(with_keys(NEW, OLD))


def test_each_step_of_a_rotation_works_beside_the_step_before(with_keys):
    steps = [(OLD,), (OLD, NEW), (NEW, OLD), (NEW,)]
    for before, after in pairwise(steps):
        assert all(is_ready(with_keys(*keys)) for keys in (before, after, before, after))
    assert not is_ready(with_keys(OLD))


@pytest.mark.parametrize("has_ended", [False, True])
async def test_going_back_to_the_old_key_alone_is_noticed(with_keys, has_ended):
    for keys, ends in (((OLD,), True), ((NEW, OLD), has_ended)):
        store = JobStore(with_keys(*keys))
        async with Jobs(with_keys(*keys)) as jobs:
            await jobs.probe.readiness()
            job = await submit(jobs)
        if ends:
            succeed(store, store.claim(job.id, 1))
    stop_all(with_keys(OLD))

    assert not is_ready(with_keys(OLD))
    assert is_ready(with_keys(NEW))


def test_a_process_with_another_storage_than_the_others_is_not_ready(with_keys):
    assert is_ready(with_keys(OLD))
    elsewhere = JobStore(with_keys(OLD))
    elsewhere.storage.place = b"bucket/prefix/"
    assert "use another); check PAM_STORAGE_URL" in storage_fault(elsewhere)
    assert is_ready(with_keys(OLD))


def test_a_sweeper_in_another_storage_than_the_others_erases_nothing(with_keys):
    assert is_ready(with_keys(OLD))
    elsewhere = JobStore(with_keys(OLD))
    elsewhere.storage.place = b"bucket/prefix/"
    elsewhere.storage.put("0" * 32, "bundle.1", b"of a job in another Redis")

    with pytest.raises(StorageUnavailable):
        Sweeper(elsewhere).erase()
    assert elsewhere.storage.listing() == {"0" * 32: ["bundle.1"]}


def test_a_sweeper_spares_the_files_of_a_deployment_with_another_key(with_keys):
    ours, theirs = JobStore(with_keys(NEW)), JobStore(with_keys(OLD))
    their_ids = {"0" * 32, "u" + "0" * 32}
    for id in their_ids:
        theirs.storage.put(id, "file", b"of a job in another Redis")
    ours.storage.put("1" * 32, "file", b"its record was lost")
    ours.storage.create("2" * 32, "half-written").abandon()

    Sweeper(ours).erase()

    assert set(ours.storage.listing()) == their_ids
