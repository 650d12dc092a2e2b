import gzip
import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.calls import (
    EDITED_STORE,
    STORE,
    connection,
    padded,
    problem,
    read_response,
    request_head,
)
from tests.support.conversion import zipped
from tests.support.service import wait_for

SIZES = pytest.mark.parametrize("size", [0, 100_000, 3_000_000], ids=["tiny", "small", "large"])
FORM = {"Content-Type": "multipart/form-data; boundary=b"}
GZIP = {"Content-Encoding": "gzip"}


def form(disposition, content=STORE):
    return b"--b\r\nContent-Disposition: form-data; %s\r\n\r\n%s\r\n--b--\r\n" % (
        disposition,
        content,
    )


def in_pieces(data, size):
    return (data[start : start + size] for start in range(0, len(data), size))


@SIZES
def test_every_way_of_sending_a_file_gives_the_same_report(client, size):
    store = padded(EDITED_STORE, size)
    named = form(b'name="file"; filename="store.json"', store)
    ways = [
        {"content": store},
        {"content": store, "headers": {"Content-Type": "application/x-www-form-urlencoded"}},
        {"content": store, "headers": {"Content-Type": "nonsense;;="}},
        {"content": in_pieces(store, 50_001)},
        {"content": gzip.compress(store), "headers": GZIP},
        {"content": gzip.compress(store[:99]) + gzip.compress(store[99:]), "headers": GZIP},
        {"content": in_pieces(gzip.compress(store), 7), "headers": GZIP},
        {"content": in_pieces(named, 1009), "headers": FORM},
        {"content": gzip.compress(named), "headers": FORM | GZIP},
        {"content": form(b'name="file"', store), "headers": FORM},
        {"files": {"upload": ("store.json", store)}},
    ]
    reports = [client.post("/v1/validate?filename=store.json", **way).json() for way in ways]
    assert {error["file"] for error in reports[0]["errors"]} == {"store.json"}
    assert reports == reports[:1] * len(ways)


def test_file_names_keep_their_letters_and_must_be_utf8(client):
    def post(encoding):
        body = form('name="file"; filename="mémoire.json"'.encode(encoding), EDITED_STORE)
        return client.post("/v1/validate", content=body, headers=FORM)

    assert "not UTF-8" in problem(post("latin-1"), 400, "upload-malformed")["detail"]
    report = post("utf-8").json()
    assert report["errors"][0]["file"] == "mémoire.json"


def test_an_empty_body_is_a_report(client):
    assert client.post("/v1/validate").json()["valid"] is False


@pytest.mark.parametrize("route", ["/v1/validate", "/v1/convert"])
@pytest.mark.parametrize(
    ("headers", "body", "status", "code"),
    [
        ({"Content-Type": "multipart/form-data"}, STORE, 400, "upload-malformed"),
        (FORM, STORE, 400, "upload-malformed"),
        (FORM, b"--b--\r\n", 400, "upload-malformed"),
        (FORM, form(b'name="file"')[:-9], 400, "upload-malformed"),
        (FORM, form(b'name="strict"', b"true"), 400, "parameter-unknown"),
        (GZIP, STORE, 400, "upload-malformed"),
        (GZIP, gzip.compress(b"", mtime=0) * 1010, 400, "upload-malformed"),
        (GZIP, gzip.compress(STORE, mtime=0)[:-5], 400, "upload-malformed"),
        (GZIP, gzip.compress(STORE, mtime=0)[:-8] + bytes(8), 400, "upload-malformed"),
        ({"Content-Encoding": "br"}, STORE, 415, "encoding-unsupported"),
        ({"Idempotency-Key": "k" * 256}, STORE, 400, "parameter-invalid"),
    ],
    ids=lambda value: "body" if isinstance(value, bytes) else None,
)
def test_a_broken_upload_is_refused_and_leaves_nothing(
    idle_service, idle_client, route, headers, body, status, code
):
    before = set(idle_service.stored_files())
    problem(idle_client.post(route, content=body, headers=headers), status, code)
    assert set(idle_service.stored_files()) == before


def test_a_body_that_expands_too_much_is_refused(idle_client):
    body = gzip.compress(bytes(1 << 20)) * 300
    response = idle_client.post("/v1/convert", content=body, headers=GZIP)
    assert "PAM_MAX_EXPANSION_RATIO" in problem(response, 413, "limit-exceeded")["detail"]


def test_a_small_archive_that_unpacks_large_is_validated(client):
    archive = zipped({"memory-store.json": padded(STORE, 20_000_000)})
    assert len(archive) < 30_000
    assert client.post("/v1/validate", content=archive).json()["summary"]["memories"] > 0


def test_a_small_file_with_very_many_faults_goes_to_a_worker(idle_client):
    store = json.dumps(json.loads(STORE) | {"memories": [{}] * 60_000})
    assert len(store) < 256 * 1024
    assert idle_client.post("/v1/validate?wait=0.1", content=store).status_code == 202


def test_an_upload_is_stored_encrypted(idle_service, idle_client):
    before = set(idle_service.stored_files())
    idle_client.post("/v1/convert", files={"file": ("secret-name", b"secret-words " * 200_000)})
    written = b"".join(path.read_bytes() for path in set(idle_service.stored_files()) - before)
    assert len(written) > 2_600_000
    assert b"secret-" not in written


@pytest.mark.parametrize("missing", [1000, 0], ids=["while-sending", "while-waiting"])
def test_a_hang_up_leaves_nothing(idle_service, missing):
    before, body = set(idle_service.stored_files()), os.urandom(3_000_000)
    with connection(idle_service) as sock:
        sock.sendall(request_head("/v1/validate", {"Content-Length": len(body) + missing}) + body)
        wait_for(lambda: set(idle_service.stored_files()) != before)
    wait_for(lambda: set(idle_service.stored_files()) == before)


def test_a_validation_answered_by_a_worker_leaves_nothing(service, client):
    before = set(service.stored_files())
    assert client.post("/v1/validate", content=padded(STORE, 1_000_000)).json()["valid"]
    wait_for(lambda: set(service.stored_files()) <= before)


@SIZES
def test_an_offer_of_http2_does_not_lose_the_body(service, size):
    store = padded(STORE, size)
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": ""}
    with connection(service) as sock:
        for _ in range(2):
            sock.sendall(
                request_head("/v1/validate", offer | {"Content-Length": len(store)}) + store
            )
            assert read_response(sock).json()["valid"]


def test_malformed_http_is_a_problem(service):
    with connection(service) as sock:
        sock.sendall(request_head("/v1/validate?filename=my store.json", {}))
        problem(read_response(sock), 400, "request-malformed")


@given(
    route=st.sampled_from(["/v1/validate", "/v1/render"]),
    headers=st.sampled_from([{}, FORM, GZIP, FORM | GZIP]),
    sound=st.sampled_from(
        [
            STORE,
            form(b'name="file"; filename="a.json"'),
            gzip.compress(STORE, mtime=0),
            zipped({"memory-store.json": STORE}),
        ]
    ),
    place=st.integers(0, 600),
    damage=st.binary(max_size=8),
)
def test_damaged_bytes_get_a_documented_answer(client, route, headers, sound, place, damage):
    body = sound[:place] + damage + sound[place + len(damage) :]
    assert client.post(route, content=body, headers=headers).status_code < 500
