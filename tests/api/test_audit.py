"""Each deed leaves one event that names its caller, request and trace, and no content."""

import hashlib
import json
import secrets

import pytest

from tests.support.calls import (
    EDITED_STORE,
    EXPORT,
    STORE,
    connection,
    ended_job,
    read_response,
)
from tests.support.claude import chat, message, team_export
from tests.support.contract import DOCUMENT, checking_client
from tests.support.conversion import zipped
from tests.support.issuers import MockIssuer, bearer, settings_for
from tests.support.service import running_service
from tests.support.tus import TUS, uploaded

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"
PRIVATE = "zebrafinch"


@pytest.fixture(scope="module")
def issuer():
    with MockIssuer() as running:
        yield running


@pytest.fixture(scope="module")
def service(issuer, tmp_path_factory):
    with running_service(
        tmp_path_factory.mktemp("audit"),
        **settings_for(issuer),
        PAM_ADMINS="root",
        PAM_LOG_LEVEL="error",
        PAM_CONVERSION_WORKERS=1,
    ) as running:
        yield running


@pytest.fixture
def client_of(service, issuer):
    """Its `trail()` gives the events that its requests have caused since it was last called."""
    clients = []

    def client_of(name):
        request_id, seen = secrets.token_hex(8), []
        headers = {"X-Request-ID": request_id, "traceparent": f"00-{TRACE}-00f067aa0ba902b7-01"}
        client = checking_client(
            service.url, headers=headers | (bearer(issuer.token(name)) if name else {})
        )

        def trail(*fields):
            lines = [line for line in service.log().splitlines() if request_id in line]
            events = [json.loads(line) for line in lines[len(seen) :]]
            seen.extend(events)
            for event in events:
                assert (event["audit"], event["address"]) == (True, "127.0.0.1")
                assert (event["caller"], event["trace_id"]) == (name, TRACE)
            return [(event["event"], *map(event.get, fields)) for event in events]

        client.trail = trail
        clients.append(client)
        return client

    yield client_of
    for client in clients:
        client.close()
    assert [word for word in (PRIVATE, "Driftwood") if word in service.log()] == []


def test_a_job_is_made_once_and_erased_once(client_of, service):
    ana = client_of("ana")
    ana.headers["Idempotency-Key"] = PRIVATE
    first, retried = (ended_job(ana, filename=f"{PRIVATE}.json")["id"] for _ in range(2))
    assert ana.get(f"/v1/jobs/{retried}").status_code == 200
    assert ana.trail("job", "kind") == [("job queued", first[:12], "convert")]
    assert [ana.delete(f"/v1/jobs/{first}").status_code for _ in range(2)] == [204, 404]
    assert ana.trail("job") == [("job deleted", first[:12]), ("request refused", first[:12])]
    assert first not in service.log()


def test_every_route_that_gives_a_result_is_audited(client_of):
    ana = client_of("ana")
    bundle = ended_job(ana)["id"]
    export = ended_job(ana, "/v1/export", b"", input=bundle, to="jsonl")["id"]
    text = ana.post("/v1/render?wait=0", content=STORE).json()["id"]
    assert ana.trail("inputs") == [("job queued", inputs) for inputs in ([], [bundle[:12]], [])]
    ana.get(f"/v1/jobs/{text}?wait=60")
    (chat, *_) = ana.get(f"/v1/jobs/{bundle}/conversations").json()["conversations"]
    ana.trail()

    routes = [route for route in DOCUMENT["paths"] if route.startswith("/v1/jobs/{id}/")]
    assert len(routes) >= 9
    for route in routes:
        result = route.split("/")[4]
        job = {"export": export, "text": text}.get(result, bundle)
        path = route.format(id=job, conversation=chat["id"], path="memory-store.json")
        answer = ana.post(path, json={"query": PRIVATE}) if result == "search" else ana.get(path)
        assert answer.status_code == 200
        assert ana.trail("job", "result") == [("result read", job[:12], result)]

    path = f"/v1/jobs/{bundle}/bundle"
    ana.get(path, headers={"If-None-Match": ana.head(path).headers["ETag"]})
    ana.get(path, headers={"Range": "bytes=5-9"})
    ana.get(f"/v1/jobs/{bundle}/files/{PRIVATE}.png")
    assert ana.trail("status") == [("result read", 206), ("request refused", 404)]


def test_a_result_that_answers_its_own_upload_is_audited_if_it_took_a_job(client_of):
    ana = client_of("ana")
    assert ana.post("/v1/validate", content=STORE).json()["valid"]
    assert ana.trail() == []
    upload = uploaded(ana, EDITED_STORE, f"{PRIVATE}.json")
    assert ana.post(f"/v1/validate?input={upload}&fail=true").status_code == 422
    ana.delete(f"/v1/uploads/{upload}", headers=TUS)

    created, *of_job, deleted = ana.trail("upload", "job")
    assert created == ("upload created", upload[:12], None)
    assert deleted == ("upload deleted", upload[:12], None)
    (job,) = {job for _, _, job in of_job}
    assert sorted(of_job) == [(e, None, job) for e in ("job deleted", "job queued", "result read")]
    assert job


@pytest.mark.parametrize("eraser", ["cleo", "root"])
def test_erasing_everything_names_each_thing_and_its_owner(client_of, eraser):
    cleo, client = client_of("cleo"), client_of(eraser)
    jobs, upload = [ended_job(cleo)["id"][:12] for _ in range(2)], uploaded(cleo, EXPORT)
    client.delete("/v1/jobs", params={"caller": "cleo"} if eraser == "root" else {})
    assert client.trail("owner", "job", "upload", "jobs") == [
        ("job deleted", "cleo", jobs[1], None, None),
        ("job deleted", "cleo", jobs[0], None, None),
        ("upload deleted", "cleo", None, upload[:12], None),
        ("erasure finished", "cleo", None, None, 2),
    ]


def test_refusals(client_of):
    ben, nobody, job = client_of("ben"), client_of(None), ended_job(client_of("ana"))["id"]
    ben.get(f"/v1/jobs/{job}/bundle")
    ben.get(f"/v1/jobs/{PRIVATE}")
    ben.delete(f"/v1/jobs?caller={PRIVATE}")
    ben.post(f"/v1/convert?{PRIVATE}=1")
    assert ben.trail("problem", "job") == [
        ("request refused", "job-not-found", job[:12]),
        ("request refused", "job-not-found", None),
        ("request refused", "forbidden", None),
        ("request refused", "parameter-unknown", None),
    ]
    nobody.get(f"/v1/jobs/{job}/bundle", headers=bearer(PRIVATE))
    nobody.post("/v1/convert", content=EXPORT)
    nobody.post("/v1/convert", headers={"Origin": f"https://{PRIVATE}.example"})
    nobody.get(f"/{PRIVATE}")
    assert nobody.trail("status", "job") == [
        ("request refused", 401, job[:12]),
        *(("request refused", status, None) for status in (401, 403, 404)),
    ]


def test_a_refusal_that_reaches_no_handler_names_its_caller_and_job(client_of):
    ben, job = client_of("ben"), ended_job(client_of("ana"))["id"]
    ben.event_hooks = {}  # the OpenAPI document knows nothing of such requests
    ben.put(f"/v1/jobs/{job}")
    ben.get(f"/v1/jobs/{job}/{PRIVATE}")
    ben.delete(f"/v1/jobs/{job}", headers={"Origin": "https://other.example"})
    assert ben.trail("status", "job") == [("request refused", s, job[:12]) for s in (405, 404, 403)]


def test_a_refused_input_is_named(client_of):
    ana, ben = client_of("ana"), client_of("ben")
    job, upload = ended_job(ana)["id"], uploaded(ana, STORE)
    for id in (job, upload, PRIVATE):
        assert ben.post("/v1/merge", params={"input": id}).status_code == 404
    assert [event[1:] for event in ben.trail("job", "upload")] == [
        (job[:12], None),
        (None, upload[:12]),
        (None, None),
    ]


def test_the_account_that_a_job_takes_is_named_by_its_id_and_never_by_an_address(
    client_of, service
):
    address = f"{PRIVATE}@example.org"
    files = team_export() | {"users.json": [{"uuid": "bob", "email_address": address}]}
    files["conversations.json"].append(chat(message("human", "Hi"), id="c", account=f"x{address}"))
    ana = client_of("ana")

    def taken(route, **options):
        query = {"wait": 60, **options}
        job = ana.post(f"/v1/{route}", params=query, content=zipped(files)).json()
        events = service.events("account taken", audit=True, job=job["id"][:12])
        return [event["account"] for event in events]

    assert taken("convert", account=address) == ["bob"]
    assert taken("export", account=f"ann,{PRIVATE}", to="jsonl") == ["ann"]
    assert taken("convert", account=PRIVATE) == taken("convert") == []
    digest = hashlib.sha256(f"x{address}".encode()).hexdigest()
    assert taken("convert", account=f"x{address}") == [f"sha256:{digest}"]


def test_the_start_is_logged_at_every_level(service):
    assert {event["part"] for event in service.events("starting")} == {"api", "workers"}


def test_a_token_without_the_scope_is_refused_by_name(issuer, tmp_path):
    with running_service(tmp_path, "api", **settings_for(issuer), PAM_OIDC_SCOPE="pam") as service:
        refused = service.client.get("/v1/rules", headers=bearer(issuer.token("ben")))
        assert "insufficient_scope" in refused.headers["WWW-Authenticate"]
        assert service.events("request refused", caller="ben", status=403)
        assert service.client.get("/v1/rules", headers=bearer(issuer.token(scp="pam"))).is_success


def test_broken_http_is_a_refusal_too(service):
    with connection(service) as sock:
        sock.sendall(b"GET /a b HTTP/1.1\r\n\r\n")
        request_id = read_response(sock).json()["request_id"]
    (event,) = service.events("request refused", request_id=request_id)
    assert (event["problem"], event["caller"]) == ("request-malformed", None)


def test_a_name_from_a_token_stays_text(client_of):
    client = client_of('é"}\n{"event": "forged"}\x1b[2J\u2028\ud800%s')
    client.get("/v1/jobs/none")
    assert client.trail() == [("request refused",)]


@pytest.mark.parametrize(
    ("traceparent", "trace_id"),
    [
        (f"01-{TRACE}-00f067aa0ba902b7-00-more", TRACE),
        (f"00-{TRACE}-00f067aa0ba902b7-00-more", None),
        (f"ff-{TRACE}-00f067aa0ba902b7-01", None),
        (f"00-{TRACE.upper()}-00f067aa0ba902b7-01", None),
        (f"00-{'0' * 32}-00f067aa0ba902b7-01", None),
        (f"00-{TRACE}-{'0' * 16}-01", None),
        (PRIVATE, None),
    ],
)
def test_only_a_valid_traceparent_gives_a_trace_id(service, traceparent, trace_id):
    answer = service.client.get("/v1/jobs", headers={"traceparent": traceparent})
    (event,) = service.events("request refused", request_id=answer.headers["X-Request-ID"])
    assert event["trace_id"] == trace_id
