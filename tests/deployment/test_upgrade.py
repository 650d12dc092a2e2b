"""`serve` opens the data folder of each release, named by its commit, as store_jobs.py left it."""

import json
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.deployment.store_jobs import HALF, SETTINGS, answers_about, submit
from tests.support.calls import EXPORT, ended_job, problem
from tests.support.service import running_service, wait_for
from tests.support.tus import offset_of, send

STORED = Path(__file__).parent / "stored"
ANSWERS = {path.parent.name: json.loads(path.read_text()) for path in STORED.glob("*/answers.json")}


@contextmanager
def upgraded(release, folder):
    """The service's `before` holds what that release answered."""
    shutil.copytree(STORED / release / "data", folder / "data")
    with running_service(folder, **SETTINGS, PAM_CONVERSION_WORKERS=1) as running:
        running.client.headers["Authorization"] = "Bearer ana-key"
        running.before = before = ANSWERS[release]
        running.ended = {name: answers["job"]["id"] for name, answers in before["ended"].items()}
        yield running


@pytest.fixture(scope="module", params=sorted(ANSWERS))
def service(request, tmp_path_factory):
    with upgraded(request.param, tmp_path_factory.mktemp("upgrade")) as running:
        yield running


@pytest.fixture
def with_uploads(tmp_path):
    with upgraded("e7e7c61", tmp_path) as running:
        yield running


def as_far_as(earlier, value):
    """The value without the fields that have been added since."""
    if isinstance(earlier, dict) and isinstance(value, dict):
        return {name: as_far_as(earlier[name], value[name]) for name in earlier if name in value}
    if isinstance(earlier, list) and isinstance(value, list) and len(earlier) == len(value):
        return list(map(as_far_as, earlier, value))
    return value


def test_an_ended_job_gives_the_answers_that_it_gave(service):
    for name, before in service.before["ended"].items():
        now = answers_about(service.client, service.ended[name], allow_invalid=True)
        assert as_far_as(before, now) == before
        if "bundle" in before:
            status = service.client.get(before["job"]["links"]["bundle"]).status_code
            assert status == (200 if before["report"]["valid"] else 422)


def test_a_queued_job_ends_as_the_same_request_does_today(service):
    def outcome(job_id):
        answers = answers_about(service.client, job_id, allow_invalid=True)
        job, report = answers["job"], answers.get("report", {})
        store = service.client.get(f"/v1/jobs/{job_id}/files/memory-store.json").json()
        findings = [report.get(field) for field in ("valid", "errors", "warnings", "summary")]
        code = job["error"] and job["error"]["code"]
        return job["status"], code, findings, answers.get("text"), store.get("owner")

    for name, job_id in service.before["queued"].items():
        queued = outcome(job_id)
        assert queued == outcome(submit(service.client, "today", name))
        assert queued[0] == service.before["ended"][name]["job"]["status"]


def test_a_retry_finds_its_job_unless_it_goes_to_another_route(service):
    for stage, ids in {"ended": service.ended, "queued": service.before["queued"]}.items():
        assert {name: submit(service.client, stage, name) for name in ids} == ids
    reused = service.client.post(
        "/v1/merge", content=b"{}", headers={"Idempotency-Key": "ended-repair"}
    )
    problem(reused, 422, "idempotency-key-reused")


def test_an_old_bundle_serves_the_later_routes(service):
    client, job = service.client, service.ended["convert"]
    assert client.get(f"/v1/jobs/{job}/conversations").json()["total"] > 0
    assert ended_job(client, "/v1/export", b"", input=job, to="jsonl")["status"] == "succeeded"


def test_a_half_sent_upload_goes_on_and_a_merge_of_inputs_keeps_a_drop_away(with_uploads):
    service = with_uploads
    client, upload = service.client, service.before["half_sent"]
    assert offset_of(client, upload) == HALF
    assert send(client, upload, HALF, EXPORT[HALF:]).status_code == 204
    assert ended_job(client, content=b"", input=upload)["result_valid"]

    merged = client.get(f"/v1/jobs/{service.before['merging_inputs']}?wait=60").json()
    memories = client.get(f"{merged['links']['self']}/memories").json()["memories"]
    assert {each["content"] for each in memories} == {"Bakes rye bread.", "Mora em São Paulo."}


def test_the_jobs_are_still_their_owners_to_list_and_to_erase(service):
    client, ben = service.client, {"Authorization": "Bearer ben-key"}
    listed = {job["id"] for job in client.get("/v1/jobs").json()["jobs"]}
    assert listed >= {*service.ended.values(), *service.before["queued"].values()}
    problem(client.get(f"/v1/jobs/{service.ended['convert']}", headers=ben), 404, "job-not-found")
    assert client.delete("/v1/jobs").headers["PAM-Jobs-Erased"] == str(len(listed))
    wait_for(lambda: not service.stored_files())
