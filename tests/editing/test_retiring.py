"""Retiring a memory, and naming one by the start of its id."""

from pam_core.editing.ids import ShortIds
from pam_core.editing.life import date_of, decider_of, is_current, is_set_by_hand, life_of, note
from pam_core.editing.retiring import drop_successor, restore, retire
from pam_core.reporting.changes import ChangeLog
from tests.support.moving import day, memory


def test_retiring_records_its_reason_and_time_and_can_be_undone():
    oslo = memory("a", "Lives in Oslo.")
    retire(oslo, "model", "replaced", "b")
    retired = life_of(oslo).decision
    assert (oslo["status"], oslo["temporal"]["superseded_by"]) == ("superseded", "b")
    assert (retired.reason, is_current(oslo), is_set_by_hand(oslo)) == ("replaced", False, False)
    restore(oslo, "person")
    assert (is_current(oslo), is_set_by_hand(oslo)) == (True, True)
    assert oslo["temporal"] == {"created_at": day(1)}
    assert life_of(oslo).decision.at > retired.at


def test_restoring_ends_an_expiry():
    trip = memory("a", "Is in Tokyo.", temporal={"valid_until": day(2)})
    assert (is_current(trip), is_current(trip, day(1))) == (False, True)
    restore(trip, "person")
    assert is_current(trip)


def test_a_status_that_was_typed_in_an_editor_is_the_persons():
    oslo = memory("a", "Lives in Oslo.")
    retire(oslo, "model", "replaced", "b")
    drop_successor(oslo, (), ChangeLog())
    assert (oslo["status"], decider_of(oslo)) == ("archived", "model")
    assert decider_of(oslo | {"status": "active"}) == "person"


def test_a_guessed_date_is_not_given():
    bees = memory("a", "Keeps bees.")
    assert date_of(bees) == day(1)
    note(bees, date_guessed=True)
    assert date_of(bees) is None


def test_an_id_is_named_by_a_unique_start_of_six_characters():
    ids = ShortIds(["m1", "m10", "3f2a9c0011", "3f2a9c0022", "77b0e1aaaa"])
    starts = ["m1", "77b0e", "77b0e1", "3f2a9c", "3f2a9c002", "zzzzzz"]
    assert list(map(ids.resolve, starts)) == ["m1", None, "77b0e1aaaa", None, "3f2a9c0022", None]
    whole = ["m1", "3f2a9c0011", "77b0e1aaaa"]
    assert list(map(ids.short, whole)) == [
        "m1",
        "3f2a9c001",
        "77b0e1aa",
    ]
