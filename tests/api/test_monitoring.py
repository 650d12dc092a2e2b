"""Faults, stopping, probes, metrics, logs and catalogues."""

import asyncio
import re

import httpx
import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from pam_schemas.official import SCHEMA_NAMES, schema_bytes
from pam_service.api.server import create_app
from pam_service.api.state import AppState
from pam_service.jobs.helpers.small_requests import SmallRequests
from pam_service.settings import Settings
from tests.support.calls import (
    EDITED_STORE,
    EXPORT,
    ROOT,
    connection,
    ended_job,
    problem,
    read_response,
    request_head,
    service_without_workers,
)
from tests.support.service import wait_for


def test_a_fault_is_a_problem_that_gives_nothing_away(tmp_path, monkeypatch):
    def fail(*_):
        raise ValueError("private words")

    async def post():
        transport = httpx.ASGITransport(create_app(AppState(Settings(data_dir=tmp_path))))
        async with httpx.AsyncClient(transport=transport) as client:
            return await client.post("http://localhost/v1/validate", content=EDITED_STORE)

    monkeypatch.setattr(SmallRequests, "perform", fail)
    assert "private" not in str(problem(asyncio.run(post()), 500, "internal-error"))


def test_stopping_ends_long_polls_and_refuses_unfinished_uploads(tmp_path):
    with (
        service_without_workers(tmp_path, PAM_DRAIN_SECONDS=1) as api,
        connection(api) as polling,
        connection(api) as uploading,
    ):
        job = api.client.post("/v1/convert", content=EXPORT).headers["location"]
        before = set(api.stored_files())
        polling.sendall(request_head(f"{job}?wait=60", {}, "GET"))
        uploading.sendall(request_head("/v1/convert", {"Content-Length": 10**7}) + bytes(2_000_000))
        wait_for(lambda: set(api.stored_files()) != before)

        api.process.terminate()
        assert read_response(polling).json()["status"] == "queued"
        api.process.wait(30)
        problem(read_response(uploading), 503, "shutting-down")
        assert set(api.stored_files()) == before


def test_ready_needs_workers_and_alive_does_not(client, idle_client):
    wait_for(lambda: client.get("/readyz").status_code == 200)
    assert "worker" in problem(idle_client.get("/readyz"), 503, "not-ready")["detail"]
    assert idle_client.get("/healthz").json()["status"] == "ok"
    assert idle_client.head("/healthz").status_code == 200


@pytest.mark.parametrize("path", ["/v2/validate", "/v1", "/static/missing.js", "/docs/LICENSE"])
def test_an_unknown_path_is_a_problem(client, path):
    response = client.get(path)
    assert problem(response, 404, "not-found")["request_id"] == response.headers["x-request-id"]


def test_a_wrong_method_is_a_problem(client):
    response = client.get("/v1/validate")
    problem(response, 405, "method-not-allowed")
    assert response.headers["allow"] == "OPTIONS, POST"


def test_metrics_count_requests_under_bounded_labels(client):
    job = ended_job(client)
    client.get(job["links"]["self"])
    client.request("PROPFIND", "/made-up-path")
    text = client.get("/metrics").text
    samples = [s for family in text_string_to_metric_families(text) for s in family.samples]
    counted = [sample.labels for sample in samples if sample.name == "pam_http_requests_total"]
    assert {"method": "GET", "route": "/v1/jobs/{id}", "status": "200"} in counted
    assert {"method": "other", "route": "unmatched", "status": "404"} in counted
    assert "pam_redis_up 1" in text
    assert job["id"] not in text


def test_logs_follow_a_request_id_and_hold_no_content(service, client):
    headers = {"X-Request-ID": "trace-17"}
    params = {"filename": "private-name.json", "owner_id": "private-owner", "wait": 60}
    job = client.post("/v1/convert", content=EXPORT, params=params, headers=headers).json()
    client.get(job["links"]["report"])
    client.post("/v1/validate", files={"file": ("private-name.json", EDITED_STORE)})
    last = client.get("/private-path?private-parameter=1").headers["x-request-id"]
    wait_for(lambda: last in service.log())

    (request,) = service.events("request", request_id="trace-17")
    assert (request["route"], request["status"]) == ("/v1/convert", 200)
    assert service.events("job queued", request_id="trace-17")
    assert [word for word in ("private-", "Driftwood", job["id"]) if word in service.log()] == []


def test_an_odd_request_id_is_replaced(client):
    response = client.get("/healthz", headers={"X-Request-ID": '<b>"words"</b>'})
    assert response.headers["x-request-id"].isalnum()


def test_answers_are_kept_from_caches(client):
    assert client.post("/v1/validate", content=EDITED_STORE).headers["cache-control"] == "no-store"


def test_catalogues(client):
    assert "content-hash" in {rule["code"] for rule in client.get("/v1/rules").json()}
    assert "chatgpt" in {importer["provider"] for importer in client.get("/v1/importers").json()}
    for kind in SCHEMA_NAMES:
        assert client.get(f"/v1/schemas/{kind}").content == schema_bytes(kind)
    problem(client.get("/v1/schemas/other"), 404, "not-found")


def test_the_alert_rules_use_only_metrics_that_exist(client):
    ended_job(client)
    rules = yaml.safe_load((ROOT / "deploy/prometheus-alerts.yml").read_text())["groups"][0][
        "rules"
    ]
    used = {name for rule in rules for name in re.findall(r"pam_\w+", rule["expr"])}
    assert set() < used <= set(re.findall(r"(?m)^pam_\w+", client.get("/metrics").text))
