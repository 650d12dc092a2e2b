"""Jobs outlive an upgrade. The files in stored/ are what each format's first release wrote."""

import asyncio
import hashlib
import json
import shutil
import zlib
from pathlib import Path

import msgspec
from redis import Redis

from pam_schemas.changes import Merge
from pam_schemas.options import MergeOptions
from pam_service.jobs import Caller, Jobs
from pam_service.jobs.records import JobRecord, JobRequest, UploadedFile
from tests.support.service import Process, pam_command

STORED = Path(__file__).parent / "stored/1"
JOB_ID = "0123456789abcdef" * 2
KEY = "a key for the stored test files alone"


def test_an_ended_record_is_still_read(store):
    record = msgspec.json.decode((STORED / "ended-record.json").read_bytes(), type=JobRecord)
    job = store.present(record)
    assert (job.id, job.status, job.error.code) == (JOB_ID, "failed", "limit-exceeded")
    assert job.created_at < job.started_at < job.finished_at < job.expires_at


def test_a_queued_job_still_runs_and_is_still_its_owners(new_settings, tmp_path):
    settings = new_settings(encryption_keys=(KEY,))
    shutil.copytree(STORED / "storage", tmp_path / "storage")
    ticket = json.loads((STORED / "ticket.json").read_text())
    with Redis.from_url(settings.redis_url) as redis:
        redis.set(f"pam:job:{JOB_ID}", (STORED / "queued-record.json").read_bytes())
        data = zlib.compress(ticket["data"].encode())
        redis.hset(f"rq:job:{JOB_ID}-1", mapping={**ticket, "data": data})
        redis.rpush("rq:queue:pam-validations", f"{JOB_ID}-1")

    async def report():
        alice = Caller("alice", "127.0.0.1")
        async with Jobs(settings) as jobs:
            await jobs.get(JOB_ID, alice, wait=60)
            report, _ = await jobs.result(JOB_ID, alice, "report", "json")
            return json.loads(report.body)

    with Process(
        tmp_path,
        pam_command("pam_workers"),
        PAM_REDIS_URL=settings.redis_url,
        PAM_DATA_DIR=tmp_path,
        PAM_ENCRYPTION_KEYS=KEY,
    ):
        found = asyncio.run(report())
    assert found["kind"] == "memory-store"
    assert {finding["file"] for finding in found["errors"]} == {"store.json"}


def test_a_request_is_written_as_version_2_without_its_defaults():
    request = JobRequest.of([UploadedFile.named("a.zip", 7, None)], MergeOptions(sign=True), ())

    assert msgspec.json.encode(request) == (
        b'{"version":2,"files":[{"name":"a.zip","size":7}],"options":{"sign":true}}'
    )


def test_a_merge_s_report_from_before_contributions_is_still_read():
    stored = b'{"inputs":["a.zip"],"changes":[{"code":"id-renamed","message":"m"}],"counts":{}}'

    assert msgspec.json.decode(stored, type=Merge).contributions == []


def test_a_gateways_caller_keeps_the_digest_that_stored_jobs_have():
    stored = hashlib.sha256("name:ZoÃ«".encode()).hexdigest()[:32]

    assert Caller("Zoë", "", named_by_gateway=True).owner == stored
