"""Reports and renderings, answered directly or fetched from a job."""

import json
from functools import partial
from xml.etree import ElementTree

import pytest

from tests.support.calls import EDITED_STORE, STORE, ended_job, padded, problem
from tests.support.conversion import unzipped

BOTH_WAYS = pytest.mark.parametrize("size", [0, 1_000_000], ids=["inline", "queued"])
FIRST_MEMORY = json.loads(STORE)["memories"][0]["content"]


@BOTH_WAYS
def test_fail_gives_an_invalid_report_status_422(client, size):
    def post(store, **params):
        return client.post("/v1/validate", content=padded(store, size), params=params)

    assert post(EDITED_STORE).status_code == 200
    assert post(STORE, fail=True).status_code == 200
    failing = post(EDITED_STORE, fail=True)
    assert (failing.status_code, failing.json()["valid"]) == (422, False)


@pytest.mark.parametrize(
    ("name", "read"),
    [("json", json.loads), ("text", str), ("sarif", json.loads), ("junit", ElementTree.fromstring)],
)
def test_a_report_comes_in_each_format_directly_and_from_a_job(client, name, read):
    direct = client.post("/v1/validate", content=EDITED_STORE, params={"format": name})
    read(direct.text)
    assert "content-hash" in direct.text

    accepted = client.post("/v1/validate?wait=0", content=EDITED_STORE)
    assert accepted.status_code == 202
    params = {"format": name, "wait": 60, "fail": True}
    fetched = client.get(accepted.json()["links"]["report"], params=params)
    assert (fetched.status_code, fetched.text) == (422, direct.text)
    assert fetched.headers["content-type"] == direct.headers["content-type"]


def test_work_that_outlasts_the_wait_gives_a_job(idle_client):
    response = idle_client.post("/v1/validate?wait=0.1", content=padded(STORE, 1_000_000))
    assert (response.status_code, response.json()["status"]) == (202, "queued")
    assert idle_client.get(response.headers["location"]).json()["kind"] == "validate"


@BOTH_WAYS
def test_render_gives_text_and_counts(client, size):
    text = client.post("/v1/render?target=claude", content=padded(STORE, size))
    assert text.headers["content-type"] == "text/plain; charset=utf-8"
    assert FIRST_MEMORY in text.text
    counted = client.post("/v1/render?target=claude&format=json", content=STORE).json()
    assert counted["text"] == text.text
    assert counted["included"] == int(text.headers["pam-memories-included"]) > 0


@BOTH_WAYS
def test_render_refuses_invalid_input_with_its_report(client, size):
    response = client.post("/v1/render", content=padded(EDITED_STORE, size))
    assert "content-hash" in problem(response, 422, "input-invalid")["report"]["counts"]


def test_a_render_job_has_text_and_no_bundle(client):
    links = client.post("/v1/render?wait=0", content=STORE).json()["links"]
    assert FIRST_MEMORY in client.get(links["text"], params={"wait": 60}).text
    problem(client.get(f"{links['self']}/bundle"), 404, "not-found")


def test_a_bundle_that_is_not_valid_is_given_only_on_request(client):
    store = json.loads(STORE)
    store["memories"][0]["type"] = "rumour"
    repair = partial(client.post, content=json.dumps(store), follow_redirects=True)
    refused = repair("/v1/repair?download=true")
    assert "allow_invalid" in problem(refused, 422, "result-invalid")["detail"]
    given = repair("/v1/repair?download=true&allow_invalid=true")
    assert b"rumour" in unzipped(given.content)["memory-store.json"]

    job = ended_job(client, "/v1/repair", json.dumps(store))
    assert (job["status"], job["result_valid"]) == ("succeeded", False)
    assert client.head(job["links"]["bundle"]).status_code == 422
    for url in (job["links"]["bundle"], f"{job['links']['self']}/files/memory-store.json"):
        problem(client.get(url, headers={"Range": "bytes=0-"}), 422, "result-invalid")
        assert client.get(url, params={"allow_invalid": True}).status_code == 200
    assert ended_job(client, "/v1/repair", EDITED_STORE)["result_valid"] is True
