"""Reading, searching and filtering over HTTP."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from tests.support.calls import STORE, ended_job, problem
from tests.support.conversion import unzipped, zipped
from tests.support.moving import bundle, conversation, day, memory, message, store
from tests.support.service import running_service, wait_for

ODD_ID = "a//b %41?é/"
LARGE = os.urandom(2_500_000)
FILES = {
    "attachments/a b';é.png": b"\x89PNG\0",
    "attachments/page.html": b"<script>alert(1)</script>",
    "attachments/drawing.svg": b"<svg onload='alert(1)'/>",
    "attachments/large.bin": LARGE,
}


def history():
    memories = [memory(f"m{n}", f"Fact {n}", type="goal" if n % 2 else "fact") for n in range(7)]
    chats = [
        conversation(f"c{n}", [message("1", f"Chat number {n}")], temporal={"created_at": day(n)})
        for n in (2, 5, 3)
    ]
    files = bundle(store(*memories), *chats, files=FILES)
    # Not in the index, and too large for one piece.
    files["conversations/odd.json"] = conversation(ODD_ID, [message("1", "é" * 700_000)])
    return files


@pytest.fixture(scope="module")
def job(client):
    return ended_job(client, "/v1/filter", zipped(history()))["links"]["self"]


def pages(client, url, field, **params):
    listed, cursor = [], {}
    while cursor is not None:
        page = client.get(url, params=params | cursor).json()
        listed.append(([item["id"] for item in page[field]], page["total"]))
        cursor = page["next_cursor"] and {"cursor": page["next_cursor"]}
    return listed


def test_memories_come_in_pages(client, job):
    url = f"{job}/memories"

    assert client.get(url).json()["memories"] == history()["memory-store.json"]["memories"]
    assert pages(client, url, "memories", limit=2, types="goal") == [(["m1", "m3"], 3), (["m5"], 3)]
    for cursor in ("c1", "m99", "-1"):
        problem(client.get(url, params={"cursor": cursor}), 400, "parameter-invalid")


def test_a_transcript_is_one_branch_in_pages(client):
    messages = [message(str(n), f"Turn *{n}*", str(n - 1) if n else None, at=2) for n in range(130)]
    messages.append(message("aside", "Earlier", "0"))
    files = bundle(store(), conversation("c", messages))
    url = ended_job(client, "/v1/filter", zipped(files))["links"]["self"] + "/transcripts/c"

    first = client.get(url).json()
    assert (len(first["messages"]), first["total"]) == (100, 130)
    assert first["messages"][1]["html"] == '<p class="typed">Turn *1*</p>\n'
    assert sorted(first["messages"][1]["versions"]) == ["1", "aside"]
    assert client.get(url, params={"message": "120"}).json()["offset"] == 100
    aside = client.get(url, params={"message": "aside"}).json()
    assert [each["id"] for each in aside["messages"]] == ["0", "aside"]
    problem(client.get(url, params={"message": "none"}), 400, "parameter-invalid")
    problem(client.get(url + "x"), 404, "not-found")


def test_a_transcript_is_found_by_any_id_and_the_digest_by_its_part(client, job):
    assert client.get(f"{job}/transcripts/{quote(ODD_ID, safe='')}").json()["total"] == 1
    digest = client.get(f"{job}/digest").json()
    assert digest["parts"] == 1 and "Chat number 5" in digest["text"]
    problem(client.get(f"{job}/digest", params={"part": 2}), 404, "not-found")
    assert client.get(f"{job}/digest", params={"since": "2999-01-01"}).json()["parts"] == 0
    problem(client.get(f"{job}/digest", params={"since": "soon"}), 400, "parameter-invalid")
    cleanup = client.get(f"{job}/digest", params={"to": "cleanup"}).json()["text"]
    assert '{"ended"' in cleanup and "Chat number" not in cleanup


def test_conversations_come_newest_first(client, job):
    listed = pages(client, f"{job}/conversations", "conversations", limit=2)

    assert listed == [(["c5", "c3"], 4), (["c2", ODD_ID], 4)]


@pytest.mark.parametrize(("own", "name"), [("c3", "c3"), (ODD_ID, "odd")])
def test_a_conversation_is_given_whole(client, job, own, name):
    answer = client.get(f"{job}/conversations/{quote(own, safe='')}")

    assert answer.json() == history()[f"conversations/{name}.json"]


@pytest.mark.parametrize("path", FILES)
@pytest.mark.parametrize("safe", ["", "/"])
def test_a_file_comes_as_it_is_and_never_as_a_page(client, job, path, safe):
    answer = client.get(f"{job}/files/{quote(path, safe=safe)}")

    assert answer.content == FILES[path]
    assert answer.headers["content-type"] in ("image/png", "application/octet-stream")
    assert answer.headers["content-disposition"].startswith("attachment; filename")
    assert "sandbox" in answer.headers["content-security-policy"]


def test_ranges_of_a_file_can_be_read_at_the_same_time(client, job):
    def part(start):
        headers = {"Range": f"bytes={start}-"}
        return client.get(f"{job}/files/attachments/large.bin", headers=headers).content

    starts = [0, 0, 7, 1 << 20, len(LARGE) - 1]
    with ThreadPoolExecutor() as threads:
        assert list(threads.map(part, starts)) == [LARGE[start:] for start in starts]


@pytest.mark.parametrize("rest", ["conversations/c9", "files/none", "files/..%2Frequest"])
def test_what_is_not_in_the_bundle_is_not_found(client, job, rest):
    problem(client.get(f"{job}/{rest}"), 404, "not-found")


def test_search(client, job):
    def search(**options):
        return client.post(f"{job}/search", json={"query": "number 5", **options}).json()

    result = search(limit=1, by="chat", platforms=["claude"], since="2025-01-01")

    assert (result["total"], search(match="all")["total"]) == (4, 1)
    assert result["hits"][0]["marks"]
    assert result["hits"][0].items() >= {"conversation_id": "c5", "message_id": "1"}.items()


@pytest.mark.parametrize(
    "body", ["", "tea", "{}", '{"query": ""}', '{"query": "%s"}' % ("a" * 10**5)]
)
def test_a_search_without_a_usable_query_is_refused(client, job, body):
    problem(client.post(f"{job}/search", content=body), 400, "parameter-invalid")


def test_a_job_without_a_bundle_has_nothing_to_read(client):
    job = client.post("/v1/validate?wait=0", content=STORE).json()["links"]["self"]
    client.get(job, params={"wait": 60})

    problem(client.get(f"{job}/memories"), 404, "not-found")


def test_what_repair_could_not_mend_is_read_as_far_as_it_goes(service):
    files = history() | {"conversations/c2.json": b"{ broken"}
    files["conversations/c3.json"]["messages"] += [7, {"id": "2", "content": "number three"}]
    job = ended_job(service.client, "/v1/repair", zipped(files))["links"]["self"]
    hits = service.client.post(f"{job}/search", json={"query": "number"}).json()["hits"]

    assert sorted(hit["conversation_id"] for hit in hits) == ["c3", "c3", "c5"]


def test_words_to_redact_are_taken_in_the_body_alone(client, job):
    own = job.rpartition("/")[2]
    parts = [("options", (None, json.dumps({"redact_words": ["number"], "keep": ["c2"]})))]
    answer = client.post(
        f"/v1/filter?input={own}&download=true", files=parts, follow_redirects=True
    )

    assert b"Chat [REDACTED] 2" in unzipped(answer.content)["conversations/c2.json"]
    refusal = client.post(f"/v1/filter?input={own}&redact_words=number")
    assert "options" in problem(refusal, 400, "parameter-invalid")["detail"]


def test_readers_are_few_serve_the_owner_alone_and_go_with_their_job(tmp_path):
    settings = {"PAM_AUTH": "keys", "PAM_API_KEYS": "ada:a,bo:b", "PAM_READER_PROCESSES": 2}
    with running_service(tmp_path, **settings) as service:
        client = service.client
        client.headers["Authorization"] = "Bearer a"
        jobs = [ended_job(client, "/v1/filter", STORE)["links"]["self"] for _ in range(3)]
        with ThreadPoolExecutor() as threads:
            answers = list(threads.map(lambda job: client.get(f"{job}/memories"), jobs * 2))
        assert {answer.status_code for answer in answers} == {200}
        wait_for(lambda: len(service.readers()) == 2)

        for rest in ("memories", "conversations", "conversations/c", "files/memory-store.json"):
            answer = client.get(f"{jobs[0]}/{rest}", headers={"Authorization": "Bearer b"})
            problem(answer, 404, "job-not-found")

        for reader in service.readers():
            reader.kill()
        wait_for(lambda: client.get(f"{jobs[0]}/memories").is_success)
        for job in jobs:
            client.delete(job)
        wait_for(lambda: not service.readers())
