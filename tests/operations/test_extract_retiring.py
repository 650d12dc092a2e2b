"""Answers that retire memories: the four kinds of line, their refusals, and second uses."""

import json
import random
import re

import pytest

from pam_core.editing.life import is_current
from pam_core.runtime import Model, Runtime
from pam_core.sources import InputFile
from pam_schemas.edits import Edit
from tests.support.model_server import completion, scripted_model
from tests.support.moving import (
    as_input,
    assert_conforms,
    bundle,
    conversation,
    day,
    memory,
    merge,
    message,
    run,
    store,
)

SAID = {2: "I live in Oslo now", 10: "I moved to Porto this week", 20: "I am back in Oslo for good"}
OSLO, PORTO = "Lives in Oslo.", "Lives in Porto."
GUESSED = {"pam_service": {"date_guessed": True}}
MEMORIES = (
    memory("oslo-000", OSLO, created=3),
    memory("bergen-0", "Lives in Bergen.", created=1),
    memory("norway-0", "Mora em Oslo.", created=4, metadata={"evidence": "moro em Oslo"}),
    memory("tokyo-00", "Is flying to Tokyo next week.", created=5),
    memory("brief-00", "Answer briefly.", type="instruction"),
    memory("pinned-0", "Has a cat.", metadata={"pam_service": {"pinned": True}}),
    memory("manual-0", "Keeps bees.", platform="manual"),
    memory("guessed0", "Lives in Rome.", created=28, metadata=GUESSED),
    memory("gone-000", "Had a boat.", status="archived"),
)


def history(*memories, said=SAID):
    chats = (conversation(f"c{at}", [message("1", text, at=at)]) for at, text in said.items())
    return bundle(store(*memories, date=28), *chats)


def says(content, at, *replaces):
    return {"type": "fact", "content": content, "quote": SAID[at], "replaces": list(replaces)}


def extract(given, *answers, **options):
    texts = (a if isinstance(a, str) else "\n".join(map(json.dumps, a)) for a in answers)
    sent = [InputFile.of_bytes(f"answer-{n}.txt", text.encode()) for n, text in enumerate(texts)]
    result = run("extract", [as_input(given), *sent], **options)
    assert result.report.valid and not result.report.errors
    return result


def current(result):
    return {content for content, each in result.memories.items() if is_current(each)}


def successors(result):
    ids = {m["content"]: m["temporal"].get("superseded_by") for m in result.store["memories"]}
    return {content: result.by_id[own]["content"] for content, own in ids.items() if own}


def test_each_kind_of_line_has_its_effect_and_lasts_through_a_merge():
    given = history(*MEMORIES)
    result = extract(
        given,
        [says(PORTO, 10, "guessed"), {"keep": "oslo-0", "same": ["norway-0"]}],
        [{"keep": "oslo-000", "replaces": ["bergen-0"]}, {"ended": "tokyo-00"}],
    )

    account, kept = result.report.extraction, result.memories[OSLO]
    assert (account.accepted, account.refused, result.warnings) == (4, [], set())
    assert account.added == [result.memories[PORTO]["id"]]
    assert account.retired == ["bergen-0", "guessed0", "norway-0", "tokyo-00"]
    assert successors(result) == {
        "Lives in Rome.": PORTO,
        "Mora em Oslo.": OSLO,
        "Lives in Bergen.": OSLO,
    }
    assert result.by_id["tokyo-00"]["status"] == "archived"
    assert (kept["metadata"]["evidence"], kept["temporal"]["updated_at"]) == (
        "moro em Oslo",
        day(4),
    )
    assert_conforms(result.files)
    assert current(merge(result.files, given)) == current(result)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (says(PORTO, 10, "oslo-000") | {"quote": "I never said this"}, "quote-not-found"),
        (says(PORTO, 2, "oslo-000"), "older"),
        (says(PORTO, 10, "oslo-000", "nobody"), "unknown-id"),
        (says(PORTO, 10, "oslo-000", "pinned-0"), "set-by-hand"),
        (says(OSLO, 20, "oslo-000"), "circle"),
        ({"keep": "bergen-0", "replaces": ["oslo-000"]}, "older"),
        ({"keep": "oslo", "replaces": ["bergen-0"]}, "unknown-id"),
        ({"keep": "oslo-000", "same": ["norway-0", "oslo-000"]}, "circle"),
        ({"keep": "oslo-000", "same": ["manual-0"]}, "set-by-hand"),
        ({"keep": "gone-000", "same": ["oslo-000"]}, "not-current"),
        ({"keep": "oslo-000"}, "unreadable"),
        ({"ended": "brief-00"}, "instruction"),
        ({"ended": "pinned-0"}, "set-by-hand"),
        ({"ended": "gone-000"}, "duplicate"),
    ],
)
def test_a_refused_line_is_listed_and_changes_nothing(line, reason):
    text, given = json.dumps(line), history(*MEMORIES)
    for explain in (False, True):
        result = extract(given, f"Here you are:\n```\n{text}\n```", explain=explain)

        (refused,) = result.report.extraction.refused
        assert (refused.file, refused.line, refused.reason) == ("answer-0.txt", 3, reason)
        assert refused.text == (text if explain else None)
        assert result.store["memories"] == list(MEMORIES)


@pytest.mark.parametrize(
    "answer",
    [
        "{“keep”: “oslo-000”, “replaces”: [“bergen-0”]}",
        "{'replaces': ['bergen-0',], 'keep': 'oslo-000'}",
        '[{"keep": "oslo-000", "same": [], "replaces": "bergen-0"}]',
        "{'content': 'Lives in Oslo.', 'quote': 'back in Oslo for good', 'replaces': ['bergen-0']}",
        '<think>{"ended": "tokyo-00"}</think>\n{"ended": "bergen-0"}\n<think>{"ended": "oslo-000"}',
    ],
)
def test_a_line_is_read_however_it_was_written(answer):
    assert extract(history(*MEMORIES), answer).report.extraction.retired == ["bergen-0"]


def test_a_fact_that_returns_is_current_again_and_old_answers_do_not_undo_that():
    moved = [says(PORTO, 10, "oslo-000")]
    first = extract(history(MEMORIES[0]), moved)
    assert current(extract(first.files, [says(OSLO, 2)])) == {PORTO}

    back = [says(OSLO, 20, first.memories[PORTO]["id"][:6])]
    second = extract(first.files, back)

    assert successors(second) == {PORTO: OSLO} and second.report.extraction.added == ["oslo-000"]
    assert second.memories[OSLO]["temporal"] == {"created_at": day(3), "updated_at": day(20)}
    assert extract(second.files, moved, back).files == second.files
    assert current(merge(second.files, first.files)) == {OSLO}
    assert current(extract(history(MEMORIES[0]), moved, back)) == {OSLO}


def test_words_that_were_said_twice_have_both_dates():
    given = history(said={2: SAID[2], 9: SAID[2], 20: SAID[2]})
    (made,) = extract(given, [says(OSLO, 2)]).store["memories"]

    assert made["temporal"] == {"created_at": day(2), "updated_at": day(20)}
    assert made["provenance"]["conversation_ref"] == "c2"


def test_since_limits_the_chats_and_the_report_gives_the_next_one():
    given = bundle(
        store(),
        conversation("a", [message("1", SAID[2], at=2), message("2", SAID[10], at=10)], updated=10),
        conversation("b", [message("1", "Hello there, friend", at=4)], "chatgpt", updated=4),
    )
    result = extract(given, [says(OSLO, 2), says(PORTO, 10)], since="2025-01-10")

    assert current(result) == {PORTO}
    assert result.report.extraction.next_since == {"chatgpt": "2025-01-04", "claude": "2025-01-10"}


def test_an_answer_that_changes_nothing_is_no_fault():
    assert extract(history(*MEMORIES), "NO CHANGES").warnings == set()


@pytest.mark.usefixtures("stopped_clock")
@pytest.mark.parametrize("seed", range(17, 25))
def test_the_order_of_lines_does_not_matter_and_a_second_run_changes_nothing(seed):
    chance, given = random.Random(seed), history(*MEMORIES)
    contents = [PORTO, "Lives in Faro.", *(each["content"] for each in MEMORIES[:4])]
    ids = list(extract(given, [says(content, 2) for content in contents]).by_id)

    def line():
        keep, *others = chance.sample(ids, chance.choice([2, 2, 3]))
        proposal = says(chance.choice(contents), chance.choice(list(SAID)), *others[1:])
        lines = {"keep": keep, "same": others}, {"keep": keep, "replaces": others}, {"ended": keep}
        return chance.choice([*lines, proposal, proposal | {"replaces": others}])

    for _ in range(2):
        lines = [line() for _ in range(10)]
        result = extract(given, lines)
        shuffled = chance.sample(lines, len(lines))
        assert extract(given, shuffled[:4], shuffled[4:]).store == result.store
        assert extract(result.files, lines).files == result.files
        assert result.warnings == set() and {"Has a cat.", "Keeps bees."} <= current(result)
        given = result.files


def test_the_operator_s_model_ends_with_the_cleanup_and_its_lines_can_be_replayed():
    def script(_, prompt):
        if "<chats>" in prompt:
            lines = [says(OSLO, 2), says(PORTO, 10), {"ended": "nobody"}]
        else:
            oslo, porto = (re.search(rf"(\w+) \|.*{each}", prompt)[1] for each in (OSLO, PORTO))
            lines = [{"keep": porto, "replaces": [oslo]}]
        return completion("\n".join(map(json.dumps, lines)))

    with scripted_model(script) as model:
        runtime = Runtime(model=Model(url=model.url, name="tiny"))
        result = run("extract", [as_input(history())], runtime, explain=True)

    account = result.report.extraction
    assert [(each.file, each.line) for each in account.refused] == [("digest-001", 3)]
    assert successors(result) == successors(extract(history(), account.answer)) == {OSLO: PORTO}


def test_what_the_person_reworded_is_not_inferred_again_in_other_words():
    first = extract(history(), [says(PORTO, 10)])
    edits = [Edit(id=first.memories[PORTO]["id"], content="Lives in Gaia.")]
    mine = run("edit", [as_input(first.files)], edits=edits)

    assert current(extract(mine.files, [says("Mora no Porto.", 10)])) == {"Lives in Gaia."}


@pytest.mark.parametrize(("seen", "left"), [(2, {OSLO, PORTO}), (20, {OSLO})])
def test_an_undated_summary_replaces_only_what_is_older_than_its_export(seen, left):
    sightings = [{"platform": "claude", "scope": "summary", "seen": day(seen)}]
    noted = {"pam_service": {"date_guessed": True, "sightings": sightings}}
    given = history(memory("oslo-000", OSLO, metadata=noted), memory("porto-00", PORTO, created=10))

    assert current(extract(given, [{"keep": "oslo-000", "replaces": ["porto-00"]}])) == left


def test_an_old_answer_does_not_end_a_fact_that_has_come_back():
    over, back = [{"ended": "oslo-000"}], [says(OSLO, 20)]
    ended = extract(history(MEMORIES[0]), over)

    returned = extract(ended.files, over, back)

    assert current(returned) == {OSLO}
    assert extract(returned.files, [says(OSLO, 2)], over, back).files == returned.files
    assert current(extract(returned.files, over)) == set()


@pytest.mark.parametrize("has_ended", [False, True])
def test_the_quote_of_an_outdated_memory_gives_no_new_one(has_ended):
    first = extract(history(), [says(OSLO, 2)])
    own = first.memories[OSLO]["id"]
    second = extract(first.files, [{"ended": own} if has_ended else says(PORTO, 10, own)])

    third = extract(second.files, [says("Mora em Oslo.", 2), says("The user lives in Oslo", 2)])

    assert third.files == second.files
    assert third.report.extraction.rejected == {"older": 1, "duplicate": 1}
    assert "Mora em Oslo." in current(extract(second.files, [says("Mora em Oslo.", 20)]))


def test_a_providers_memory_that_was_retracted_is_not_inferred_from_the_same_words():
    said = {2: "Please forget that I work as a nurse. I love sailing", 3: "Ann works as a nurse"}
    given = history(memory("nurse-00", "User works as a nurse.", status="retracted"), said=said)
    quotes = {"Is a nurse.": "that I work as", "Sails.": "I love sailing", "Ann nurses.": said[3]}
    lines = [{"type": "fact", "content": c, "quote": quote} for c, quote in quotes.items()]

    assert current(extract(given, lines)) == {"Sails.", "Ann nurses."}


@pytest.mark.parametrize("is_dropped", [False, True])
def test_a_withdrawn_memory_keeps_away_its_own_statement_and_no_other(is_dropped):
    said = {2: "I write C++ daily, and I write C# daily", 3: "I'm allergic to nuts and I row"}
    contents = {"cpp": "Writes C++ daily.", "nuts": "Is allergic to nuts."}
    status = "active" if is_dropped else "retracted"
    given = history(*(memory(*each, status=status) for each in contents.items()), said=said)
    given = run("filter", [as_input(given)], drop=[*contents] * is_dropped).files
    quotes = {"C++": "I write C++ daily", "C#": "I write C# daily", "Nuts": "allergic to nuts"}
    lines = [{"type": "fact", "content": c, "quote": quote} for c, quote in quotes.items()]

    assert current(extract(given, lines)) == {"C#"}


def test_a_sign_at_the_end_tells_two_facts_apart():
    given = history(memory("blood-00", "Has blood group A-", status="retracted"))

    assert current(extract(given, [says("Has blood group A", 2)])) == {"Has blood group A"}
