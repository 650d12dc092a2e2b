"""Plain items become a store in one request."""

import json
import re

import pytest

from tests.support.calls import ROOT
from tests.support.conversion import unzipped


@pytest.mark.integration
def test_the_request_in_the_manual_gives_a_store(service):
    manual = (ROOT / "docs/memory-lists.md").read_text(encoding="utf-8")
    body, path = re.search(r"-d '(.*)' \\\n +'http://[^/]+(.*)'", manual).groups()
    headers = {"Content-Type": "application/json"}
    answer = service.client.post(path, content=body, headers=headers, follow_redirects=True)

    found = json.loads(unzipped(answer.content)["memory-store.json"])
    assert (found["owner"]["id"], found["memories"][0]["content"]) == ("ada", "Keeps bees.")
    assert found["integrity"]["total_memories"] == 1
