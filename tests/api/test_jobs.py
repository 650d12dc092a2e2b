import json
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.calls import EXPORT, ROOT, STORE, ended_job, problem
from tests.support.conversion import unzipped

BROKEN_EXAMPLE = (ROOT / "examples/broken-memory-store.json").read_bytes()


@pytest.fixture(scope="module")
def bundle(client):
    return client.get(ended_job(client)["links"]["bundle"]).raise_for_status()


def test_a_job_runs_from_upload_to_erasure(client):
    accepted = client.post("/v1/convert", content=EXPORT)
    links = accepted.json()["links"]
    assert (accepted.status_code, accepted.headers["location"]) == (202, links["self"])

    job = client.get(links["self"], params={"wait": 1000}).json()
    assert (job["status"], job["error"]) == ("succeeded", None)
    assert client.get(links["report"]).json()["conversion"]["written"]["conversations"] == 1
    assert "memory-store.json" in unzipped(client.get(links["bundle"]).content)

    assert client.delete(links["self"]).status_code == 204
    problem(client.delete(links["self"]), 404, "job-not-found")
    for name in ("self", "report", "bundle"):
        problem(client.get(links[name]), 404, "job-not-found")


@pytest.mark.parametrize(
    ("route", "files"),
    [
        ("convert", [EXPORT]),
        ("repair", [BROKEN_EXAMPLE]),
        ("merge", [STORE, STORE]),
    ],
)
def test_download_leads_to_a_valid_bundle(client, route, files):
    parts = [("file", (f"{number}.json", data)) for number, data in enumerate(files)]
    response = client.post(f"/v1/{route}?download=true", files=parts, follow_redirects=True)
    assert response.history[0].status_code == 303
    assert client.post("/v1/validate", content=response.content).json()["valid"]


def test_options_reach_the_worker(client):
    job = ended_job(client, owner_id="Zoë & co")
    files = unzipped(client.get(job["links"]["bundle"]).content)
    assert json.loads(files["memory-store.json"])["owner"]["id"] == "Zoë & co"
    assert ended_job(client, conversations=False)["error"]["code"] == "export-empty"


def test_the_service_signs_on_request(client):
    signed = client.get(ended_job(client, sign=True)["links"]["bundle"]).content
    assert client.post("/v1/validate", content=signed).json()["summary"]["signature"] == "verified"


def test_a_failed_job_gives_its_reason_in_place_of_results(client):
    job = ended_job(client, content=b'{"neither": "PAM nor an export"}')
    assert (job["status"], job["error"]["code"]) == ("failed", "export-unrecognised")
    for name in ("report", "bundle"):
        refusal = problem(client.get(job["links"][name], params={"wait": 1}), 409, "job-failed")
        assert job["error"]["detail"] in refusal["detail"]


def test_results_of_a_job_that_has_not_ended(idle_client):
    accepted = idle_client.post("/v1/convert?wait=0.05", content=EXPORT)
    assert accepted.status_code == 202
    links = accepted.json()["links"]
    problem(idle_client.get(links["report"]), 409, "job-not-finished")
    problem(idle_client.get(links["bundle"]), 409, "job-not-finished")
    waited = idle_client.get(links["bundle"], params={"wait": 0.05})
    assert (waited.status_code, waited.headers["location"]) == (303, f"{links['bundle']}?wait=0.05")


def test_deleting_a_job_ends_a_long_poll(idle_client):
    path = idle_client.post("/v1/convert", content=EXPORT).headers["location"]
    with ThreadPoolExecutor() as threads:
        poll = threads.submit(idle_client.get, path, params={"wait": 60})
        assert idle_client.get(path, params={"wait": 0.1}).json()["status"] == "queued"
        idle_client.delete(path)
        problem(poll.result(timeout=20), 404, "job-not-found")


@pytest.mark.parametrize("job_id", ["0" * 32, "nonsense", "%00", "é", "x" * 5000], ids=len)
def test_an_unknown_job_is_not_found(client, job_id):
    problem(client.get(f"/v1/jobs/{job_id}"), 404, "job-not-found")


def test_an_idempotency_key_gives_the_same_job(idle_client):
    key = {"Idempotency-Key": str(uuid.uuid4())}
    first, again = (
        idle_client.post("/v1/convert", files={"file": ("a.json", EXPORT)}, headers=key)
        for _ in range(2)
    )
    assert first.json()["id"] == again.json()["id"]
    other = idle_client.post("/v1/convert", content=STORE, headers=key)
    problem(other, 422, "idempotency-key-reused")


def test_head_gives_the_headers_of_a_download(client, bundle):
    head = client.head(bundle.url)
    assert bundle.headers["content-type"] == "application/zip"
    assert bundle.headers["content-length"] == str(len(bundle.content))
    assert bundle.headers["content-disposition"].startswith("attachment; filename=")
    for name in ("content-type", "content-length", "content-disposition", "etag", "accept-ranges"):
        assert head.headers[name] == bundle.headers[name]


@pytest.mark.parametrize(
    ("asked", "part"),
    [
        ("0-0", slice(0, 1)),
        ("10-99", slice(10, 100)),
        ("100-", slice(100, None)),
        ("-22", slice(-22, None)),
        ("5-99999999", slice(5, None)),
        ("-99999999", slice(None)),
    ],
)
def test_a_range_gives_that_part(client, bundle, asked, part):
    headers = {"Range": f"bytes={asked}", "If-Range": bundle.headers["etag"]}
    response = client.get(bundle.url, headers=headers)
    size = len(bundle.content)
    start, stop, _ = part.indices(size)
    assert (response.status_code, response.content) == (206, bundle.content[part])
    assert response.headers["content-range"] == f"bytes {start}-{stop - 1}/{size}"


@pytest.mark.parametrize(
    "headers",
    [
        {"Range": "bytes=0-1,5-6"},
        {"Range": "bytes=9-2"},
        {"Range": "bytes=-"},
        {"Range": "pages=1-2"},
        {"Range": "bytes=0-1", "If-Range": '"another"'},
        {"If-None-Match": '"another"'},
    ],
)
def test_other_conditions_give_the_whole_bundle(client, bundle, headers):
    response = client.get(bundle.url, headers=headers)
    assert (response.status_code, response.content) == (200, bundle.content)


def test_a_range_beyond_the_end_is_refused(client, bundle):
    size = len(bundle.content)
    response = client.get(bundle.url, headers={"Range": f"bytes={size}-"})
    problem(response, 416, "range-not-satisfiable")
    assert response.headers["content-range"] == f"bytes */{size}"


def test_a_known_etag_is_not_sent_again(client, bundle):
    known = {"If-None-Match": f'"another", W/{bundle.headers["etag"]}'}
    assert client.get(bundle.url, headers=known).status_code == 304
