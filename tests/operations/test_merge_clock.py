"""The time at which exports are merged changes nothing but the result's `export_date`."""

import json
from datetime import UTC, datetime
from types import SimpleNamespace
from zipfile import ZipFile

import pytest

from pam_core import api
from pam_core.importer_kit import log
from tests.support.chatgpt import chat, message
from tests.support.moving import as_input, run


@pytest.mark.parametrize("difference", [{"title": "Renamed"}, {}])
def test_exports_that_end_at_one_time_merge_alike_at_any_time(difference, monkeypatch):
    talk = chat(message("user", "Hello"), title="Greeting")
    exports = {"a": {"conversations-000.json": [talk]}}
    exports["b"] = {"conversations-001.json": [talk | difference]}

    def merged_at(second):
        now = datetime(2030, 1, 1, 0, 0, second, tzinfo=UTC)
        monkeypatch.setattr(log, "datetime", SimpleNamespace(now=lambda zone: now))
        inputs = [as_input(files, name) for name, files in exports.items()]
        result = run("merge", inputs, owner_id="ada")
        assert result.store["export_date"] == f"2030-01-01T00:00:{second:02}Z"
        return result.report.merge.inputs, result.store | {"export_date": None}

    first = merged_at(0)
    assert all(merged_at(second) == first for second in range(1, 8))


def test_merging_an_export_again_within_a_second_keeps_the_order(tmp_path, time_machine):
    time_machine.move_to(datetime(2030, 1, 1, tzinfo=UTC), tick=False)
    for number in range(8):
        old, new, mine = (tmp_path / f"{number}{name}" for name in ("a.json", "b.json", ".zip"))
        items = [{"content": f"Has {n} cats.", "created_at": "2025-01-01"} for n in range(3)]
        old.write_text(json.dumps([{"content": f"Is {number}.", "created_at": "2024-01-01"}]))
        new.write_text(json.dumps(items))
        api.merge(old, new, out=mine, owner_id="ada")
        before = _memories(mine)

        api.merge(mine, new, out=mine, owner_id="ada")

        assert _memories(mine) == before


def test_a_bundles_own_rendering_erases_no_end_date_and_no_custom_type(tmp_path):
    listed, mine, rendering = (tmp_path / name for name in ("list.json", "mine.zip", "AGENTS.md"))
    item = {"content": "Has a cat.", "type": "pet", "created_at": "2026-01-01T10:30:00Z"}
    listed.write_text(json.dumps([item | {"valid_until": "2099-01-01"}]))
    api.convert(listed, out=mine)
    rendering.write_text(api.render(mine, target="agents-md").text)

    api.merge(mine, rendering, out=mine)

    [memory] = _memories(mine)
    assert memory["custom_type"] == "pet"
    assert memory["temporal"]["valid_until"] == "2099-01-01T00:00:00Z"


def _memories(bundle):
    with ZipFile(bundle) as files:
        return json.loads(files.read("memory-store.json"))["memories"]
