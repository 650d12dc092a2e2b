"""Edits over HTTP."""

import json

import pytest

from tests.support.calls import problem
from tests.support.conversion import as_bytes, unzipped
from tests.support.moving import STORE, memory, store

MINE = as_bytes(store(memory("3f2a9c-oslo", "Lives in Oslo.")))
REWORD = {"id": "3f2a9c", "content": "Lives in Porto."}


def post(client, *edits):
    parts = [("options", (None, json.dumps({"edits": edits}))), ("file", ("mine.json", MINE))]
    return client.post("/v1/edit?download=true", files=parts, follow_redirects=True)


def test_edits_give_a_bundle_and_are_not_taken_in_a_url(service):
    memories = json.loads(unzipped(post(service.client, REWORD).content)[STORE])["memories"]
    refusal = service.client.post("/v1/edit?edits=Porto", content=MINE)

    assert [each["status"] for each in memories] == ["superseded", "active"]
    assert "options" in problem(refusal, 400, "parameter-invalid")["detail"]


@pytest.mark.parametrize("bad", [{"id": "3f2a9c"}, {"status": "gone"}, {"text": "Rows."}, "Rows."])
def test_a_bad_edit_is_named(service, bad):
    refusal = post(service.client, REWORD, bad)

    assert "`edits[1]`" in problem(refusal, 400, "parameter-invalid")["detail"]
