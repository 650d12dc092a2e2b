"""Resumable uploads over HTTP."""

import base64
import gzip
import io
import time
import zipfile
from email.utils import parsedate_to_datetime

import httpx
import pytest

from tests.support.calls import (
    EDITED_STORE,
    EXPORT,
    STORE,
    connection,
    ended_job,
    problem,
    read_response,
    request_head,
)
from tests.support.chat_exports import bundle_digests, chatgpt_export
from tests.support.contract import checking_client
from tests.support.service import wait_for
from tests.support.tus import PIECE, TUS, begin, created, head, offset_of, send, uploaded


def bundle_of(client, **request):
    job = ended_job(client, **request)
    assert job["status"] == "succeeded", job["error"]
    return bundle_digests(client.get(job["links"]["bundle"]).content)


def patch_head(upload, length, offset=0):
    headers = {"Authorization": "Bearer ana-key", "Upload-Offset": offset, "Content-Length": length}
    return request_head(f"/v1/uploads/{upload}", PIECE | headers, "PATCH")


def test_anyone_may_ask_what_is_supported(team_service):
    with checking_client(team_service.url) as stranger:
        answer = stranger.options("/v1/uploads")
        refused = begin(stranger, 1)

    assert answer.status_code == 204
    assert answer.headers["Tus-Version"] == "1.0.0"
    assert answer.headers["Tus-Extension"] == "creation,expiration,termination"
    assert answer.headers["Tus-Max-Size"] == "2000000"
    problem(refused, 401, "unauthenticated")
    assert refused.headers["Tus-Resumable"] == "1.0.0"


def test_an_upload_from_creation_to_deletion(team, team_service):
    metadata = "filename YS5qc29u,is_private"
    answer = begin(team.ana, 10, **{"Upload-Metadata": metadata})
    prefix, _, upload = answer.headers["Location"].rpartition("/")
    assert (answer.status_code, prefix) == (201, "/pam/v1/uploads")
    expires = parsedate_to_datetime(answer.headers["Upload-Expires"])
    assert expires.timestamp() - time.time() == pytest.approx(86_400, abs=60)

    sent = send(team.ana, upload, 0, b"0123")
    assert (sent.status_code, sent.headers["Upload-Offset"]) == (204, "4")
    assert "Upload-Expires" in sent.headers
    state = team.ana.head(answer.headers["Location"], headers=TUS).headers
    assert (state["Upload-Offset"], state["Upload-Length"]) == ("4", "10")
    assert (state["Upload-Metadata"], state["Cache-Control"]) == (metadata, "no-store")
    assert state["Tus-Resumable"] == sent.headers["Tus-Resumable"] == "1.0.0"

    assert team.ana.delete(f"/v1/uploads/{upload}", headers=TUS).status_code == 204
    assert head(team.ana, upload).status_code == 404
    assert team_service.stored_files() == []


def test_one_upload_serves_many_jobs_as_if_it_had_been_sent(team):
    export = chatgpt_export(40)
    upload = uploaded(team.ana, export, "conversations.json", piece_bytes=300_001)
    direct = bundle_of(team.ana, content=export, filename="conversations.json")

    assert [bundle_of(team.ana, content=b"", input=upload) for _ in range(2)] == [direct] * 2
    assert offset_of(team.ana, upload) == len(export)


def test_uploads_jobs_and_files_may_be_inputs_together(team):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("padding.bin", bytes(600_000))
        archive.writestr("conversations.json", chatgpt_export(3))
    inputs = [uploaded(team.ana, packed.getvalue(), piece_bytes=270_000), ended_job(team.ana)["id"]]

    job = ended_job(team.ana, "/v1/merge", STORE, input=",".join(inputs), owner_id="me")

    assert len(team.ana.get(job["links"]["report"]).json()["merge"]["inputs"]) == 3


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("Zoë's 記憶.json".encode(), "Zoë's 記憶.json"),
        (b"", "upload"),
    ],
)
def test_the_metadata_names_the_file(team, given, shown):
    metadata = {"Upload-Metadata": f"filename {base64.b64encode(given).decode()}".strip()}
    upload = begin(team.ana, len(EDITED_STORE), **metadata).headers["Location"].rpartition("/")[2]
    send(team.ana, upload, 0, EDITED_STORE)

    report = team.ana.post("/v1/validate", params={"input": upload}).json()

    assert {finding["file"] for finding in report["errors"]} == {shown}


def test_an_empty_upload_is_finished_at_once(team):
    report = team.ana.post("/v1/validate", params={"input": created(team.ana, 0)}).json()

    assert report["counts"] == team.ana.post("/v1/validate", content=b"").json()["counts"]


def test_neither_name_nor_content_is_stored_or_logged_in_clear(team, team_service):
    upload = uploaded(team.ana, chatgpt_export(2, "marmalade"), "marmalade.json", 20_000)
    bundle_of(team.ana, content=b"", input=upload)

    files = [path for path in team_service.folder.rglob("*") if path.is_file()]
    everything = b"".join(bytes(path) + path.read_bytes() for path in files)
    assert f"pam:upload:{upload}".encode() in everything  # so Redis's file is among them
    assert b"marmalade" not in everything and base64.b64encode(b"marmalade") not in everything
    assert upload not in team_service.log()


def test_an_unfinished_upload_is_no_input(team):
    upload = created(team.ana, 10)
    send(team.ana, upload, 0, b"123")

    refused = team.ana.post("/v1/convert", params={"input": upload})

    assert "10 bytes, 3 have" in problem(refused, 409, "upload-not-finished")["detail"]


@pytest.mark.parametrize("name", ["ben", "root"])
def test_another_callers_upload_is_not_there(team, name):
    upload, other = uploaded(team.ana, EXPORT), getattr(team, name)

    assert head(other, upload).status_code == 404
    problem(send(other, upload, len(EXPORT), b""), 404, "upload-not-found")
    problem(other.delete(f"/v1/uploads/{upload}", headers=TUS), 404, "upload-not-found")
    problem(other.post("/v1/convert", params={"input": upload}), 404, "upload-not-found")
    assert offset_of(team.ana, upload) == len(EXPORT)


def test_an_id_that_is_no_uploads_is_not_found(team):
    for unknown in ("u" + "0" * 32, "x", "%00", ended_job(team.ana)["id"]):
        problem(send(team.ana, unknown, 0, b"1"), 404, "upload-not-found")
    problem(team.ana.get(f"/v1/jobs/{created(team.ana, 1)}"), 404, "job-not-found")


@pytest.mark.parametrize(
    "headers",
    [
        *({"Upload-Length": text} for text in ("", "-1", "1.5", "1e3", "0x10", "1_0", "9" * 5000)),
        {"Upload-Defer-Length": "1"},
        {"Upload-Concat": "partial"},
        *(
            {"Upload-Metadata": text}
            for text in (
                "filename a.json",
                "a YQ==,a Yg==",
                "a YQ== b",
                "a Y",
                ",",
                "a " + "YWFh" * 800,
            )
        ),
        {"Upload-Metadata": b"n\xe4me YQ=="},
    ],
    ids=lambda headers: str(headers)[:40],
)
def test_a_bad_creation_is_refused_by_name(team, team_service, headers):
    detail = problem(begin(team.ana, 5, **headers), 400, "parameter-invalid")["detail"]

    assert next(iter(headers)) in detail
    assert team_service.stored_files() == []


@pytest.mark.parametrize(
    ("offset", "body", "headers", "status", "code"),
    [
        (0, b"x", {}, 409, "upload-conflict"),
        (5, b"x", {}, 409, "upload-conflict"),
        (10**30, b"x", {}, 409, "upload-conflict"),
        (-1, b"x", {}, 400, "parameter-invalid"),
        ("", b"x", {}, 400, "parameter-invalid"),
        (4, b"1234567", {}, 413, "limit-exceeded"),
        (4, [b"123", b"4567"], {}, 413, "limit-exceeded"),
        (4, b"x", {"Content-Type": "application/octet-stream"}, 415, "media-type-unsupported"),
        (4, gzip.compress(b"x"), {"Content-Encoding": "gzip"}, 415, "encoding-unsupported"),
        (4, b"x", {"Tus-Resumable": "0.2.2"}, 412, "tus-version-unsupported"),
    ],
)
def test_a_bad_piece_changes_nothing(team, offset, body, headers, status, code):
    upload = created(team.ana, 10)
    send(team.ana, upload, 0, b"0123")

    refused = send(team.ana, upload, offset, body, **headers)

    problem(refused, status, code)
    assert refused.headers["Tus-Resumable"] == "1.0.0"
    assert offset_of(team.ana, upload) == 4


def test_a_request_without_the_version_learns_it(team):
    refused = team.ana.post("/v1/uploads", headers={"Upload-Length": "1"})

    problem(refused, 412, "tus-version-unsupported")
    assert refused.headers["Tus-Version"] == "1.0.0"


def test_a_finished_upload_takes_no_more(team):
    upload = uploaded(team.ana, b"123")

    assert send(team.ana, upload, 3, b"").headers["Upload-Offset"] == "3"
    problem(send(team.ana, upload, 3, [b"4"]), 413, "limit-exceeded")


def test_a_post_may_stand_for_patch_or_delete_but_a_get_may_not(team):
    upload = created(team.ana, 3)
    path, deleting = f"/pam/v1/uploads/{upload}", TUS | {"X-HTTP-Method-Override": "DELETE"}
    patching = PIECE | {"Upload-Offset": "0", "X-HTTP-Method-Override": "PATCH"}

    assert team.ana.get(path, headers=deleting).status_code == 405
    assert team.ana.post(path, content=b"12", headers=patching).headers["Upload-Offset"] == "2"
    assert team.ana.post(path, headers=deleting).status_code == 204


def test_what_arrived_before_a_cut_or_a_stall_is_kept(team, team_service):
    upload = created(team.ana, len(STORE))
    with connection(team_service) as cut:
        cut.sendall(patch_head(upload, len(STORE)) + STORE[:100])
        time.sleep(0.3)
    wait_for(lambda: offset_of(team.ana, upload) == 100, seconds=10)
    with connection(team_service) as stalled:
        stalled.sendall(patch_head(upload, len(STORE) - 100, 100) + STORE[100:250])
        problem(read_response(stalled), 408, "upload-stalled")

    assert send(team.ana, upload, 250, STORE[250:]).status_code == 204
    assert team.ana.post("/v1/validate", params={"input": upload}).json()["valid"]


def test_uploads_count_toward_the_callers_limits(team):
    assert (
        "PAM_MAX_UPLOAD_BYTES" in problem(begin(team.ana, 10**40), 413, "limit-exceeded")["detail"]
    )
    first, *_ = [created(team.ana, 1) for _ in range(4)]

    problem(begin(team.ana, 1), 429, "too-many-jobs")
    problem(team.ana.post("/v1/convert", content=EXPORT), 429, "too-many-jobs")
    assert begin(team.ben, 1).status_code == 201
    send(team.ana, first, 0, b"1")
    assert begin(team.ana, 1).status_code == 201


def test_a_listed_sites_page_may_upload(team, team_service):
    origin = {"Origin": "https://app.example.org"}
    wanted = ["authorization", "tus-resumable", "upload-offset", "content-type"]
    asking = {
        "Access-Control-Request-Method": "PATCH",
        "Access-Control-Request-Headers": ",".join(wanted),
    }
    answer = begin(team.ana, 1, **origin)
    url = team_service.url + answer.headers["Location"]
    preflight = httpx.options(url, headers=origin | asking, trust_env=False).headers

    assert "PATCH" in preflight["Access-Control-Allow-Methods"]
    assert set(wanted) <= set(preflight["Access-Control-Allow-Headers"].lower().split(", "))
    exposed = set(answer.headers["Access-Control-Expose-Headers"].lower().split(", "))
    used = {*answer.headers, *team.ana.head(url, headers=TUS).headers}
    assert {"location", *(name for name in used if name.startswith(("tus-", "upload-")))} <= exposed


def test_without_names_the_id_is_enough(client):
    upload = uploaded(client, EXPORT)
    job = ended_job(client, content=b"", input=upload)

    assert job["status"] == "succeeded"
    assert client.delete(f"/v1/uploads/{upload}", headers=TUS).status_code == 204


def test_names_with_paths_form_a_folder(team):
    bundle = team.ana.get(ended_job(team.ana)["links"]["bundle"]).content
    with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
        ids = [
            uploaded(team.ana, archive.read(name), f"mine/{name}") for name in archive.namelist()
        ]

    report = team.ana.post("/v1/validate", params={"input": ",".join(ids)}).json()

    assert (report["valid"], report["kind"]) == (True, "bundle")


def test_a_name_that_is_not_utf8_is_refused(team):
    name = base64.b64encode("Zoë.json".encode("latin-1")).decode()
    answer = begin(team.ana, 1, **{"Upload-Metadata": f"filename {name}"})
    assert "UTF-8" in problem(answer, 400, "parameter-invalid")["detail"]
