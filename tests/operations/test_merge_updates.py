"""Merging again and again: what the person decided stays, and each delta finds its base."""

import json

import pytest

from pam_core.errors import BaseMismatch
from pam_core.sources import InputFile
from pam_schemas import EXPORTER
from tests.support.moving import as_input, bundle, filtered, memory, merge, render, run, store
from tests.support.remembering import of_claude


@pytest.mark.parametrize("status", ["retracted", "archived", "deprecated"])
@pytest.mark.parametrize("updated", [None, 25])
def test_a_later_conversion_does_not_bring_a_memory_back(status, updated):
    made = {"provenance": {"extractor": EXPORTER}}
    edited = store(memory("m", "Smokes", status=status, **made))
    converted = store(memory("m", "Smokes", created=20, updated=updated, **made), date=26)
    once = merge(edited, converted)

    assert once.by_id["m"]["status"] == status
    assert merge(once.files, converted).by_id["m"]["status"] == status


def test_a_delta_that_names_the_first_base_applies_to_an_updated_one():
    base = store(memory("a", "First"), export="base")
    first = store(memory("a", "Second", updated=11), export="d1", base="base", date=11)
    second = store(memory("a", "Third", updated=12), export="d2", base="base", date=12)
    stepwise = merge(merge(base, first).store, second)

    assert stepwise.store == merge(base, first, second).store
    assert merge(stepwise.store, first).store == stepwise.store
    with pytest.raises(BaseMismatch):
        merge(stepwise.store, store(export="d3", base="another"))


def test_a_bundle_that_has_lost_its_embeddings_is_still_used():
    given = bundle(store(memory("m", "Likes tea", embedding_ref="e")))

    assert [warning.code for warning in render(given).warnings] == ["embedding-ref"]
    assert "reference-removed" in merge(given).codes
    assert filtered(given).report.filter.removed["embeddings"] == 1


def test_a_copy_without_a_date_erases_no_end_date():
    item = {"content": "Lives in Oslo.", "created_at": "2025-01-01", "valid_until": "2030-01-01"}
    listed = InputFile.of_bytes("list.json", json.dumps([item]).encode())
    mine = as_input(run("convert", [listed]).files, "mine")
    (merged,) = run("merge", [mine, as_input(of_claude(3, "Lives in Oslo."))]).store["memories"]

    assert merged["temporal"]["valid_until"].startswith("2030-01-01")
