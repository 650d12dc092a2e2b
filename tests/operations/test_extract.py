"""Extracting from answers: what the verifier takes, and what it refuses."""

import json
import zipfile

import pytest

from pam_core import api
from pam_core.errors import InvalidOption, ModelNotConfigured
from pam_core.sources import InputFile
from tests.support.calls import EXPORT
from tests.support.conversion import zipped
from tests.support.moving import (
    STORE,
    as_input,
    assert_conforms,
    bundle,
    conversation,
    day,
    filtered,
    memory,
    merge,
    message,
    repair,
    run,
    store,
)

KEY = "ghp_" + "aB3dE6gH9" * 4
SAID = [
    "Give me that in kilometres,\n I never use   miles. I’m a “night owl” too.",
    "I am a manager at a bakery",
    "私は大阪で看護師をしています。ありがとう",
    "Я живу в Казани уже десять лет",
    "ฉันแพ้อาหารทะเล",
    f"my token is {KEY}",
    "मैं दिल्ली में रहता हूँ",
]


def history(*memories):
    return bundle(
        store(*memories),
        conversation(
            "c",
            [
                *(message(str(n), text, at=n + 1) for n, text in enumerate(SAID)),
                message("r", "You are a professional diver", role="assistant"),
                message("s", "The user is an astronaut", role="system"),
            ],
            platform="chatgpt",
        ),
        conversation("d", [message("0", "Metric units only, please")]),
        conversation("g", [message("0", "I own three horses")], tags=["group-chat"]),
    )


def line(quote, content="Prefers metric units.", type="preference"):
    return json.dumps({"type": type, "content": content, "quote": quote}, ensure_ascii=False)


def extract(given, *answers):
    files = [a if isinstance(a, bytes) else a.encode() for a in answers]
    sent = [InputFile.of_bytes(f"answer-{n}.txt", data) for n, data in enumerate(files)]
    result = run("extract", [as_input(given), *sent])
    account = result.report.extraction
    assert account.proposed == account.accepted + sum(account.rejected.values())
    assert_conforms(result.files)
    return result


def test_a_memory_carries_its_evidence():
    result = extract(history(), line("I never use miles"))

    (made,) = result.store["memories"]
    assert (made["type"], made["tags"]) == ("preference", ["inferred"])
    assert made["temporal"] == {"created_at": day(1)}
    assert made["metadata"]["evidence"] == "I never use miles"
    origin = {"platform": "chatgpt", "conversation_ref": "c", "message_ref": "0"}
    assert made["provenance"].items() >= (origin | {"extraction_method": "llm_inference"}).items()
    assert result.store["conversations_index"][0]["derived_memories"] == [made["id"]]


@pytest.mark.parametrize(
    ("quote", "rejection"),
    [
        ("IN KILOMETRES, i never use miles", None),
        ("“I'm a 'night owl'”…", None),
        ("大阪で 看護師をして", None),
        ("я ЖИВУ в казани", None),
        ("แพ้อาหารทะเล", None),
        ("दिल्ली में रहता हूँ", None),
        ("I always use miles", "quote-not-found"),
        ("Give me that … use miles", "quote-not-found"),
        ("You are a professional diver", "quote-not-found"),
        ("The user is an astronaut", "quote-not-found"),
        ("I own three horses", "quote-not-found"),
        ("owl too. I am a manager", "quote-not-found"),
        ("I am a manager at a bake", "quote-not-found"),
        ("I am a", "quote-too-short"),
        ("kilometres", "quote-too-short"),
        ("ありがとう", "quote-too-short"),
        ("  . . .  ", "quote-too-short"),
        (f"my token is {KEY}", "secret"),
        ("miles " * 200, "too-long"),
        (None, "unreadable"),
    ],
)
def test_a_quote_must_be_the_user_s_and_mean_something(quote, rejection):
    account = extract(history(), line(quote)).report.extraction

    assert account.rejected == ({rejection: 1} if rejection else {})


ONE, TWO = line("I never use miles"), line("a manager at a bakery", "Manages a bakery.", "Job")


@pytest.mark.parametrize(
    "answer",
    [
        f"Sure! Here is {{my}} list:\n```jsonl\n{ONE}\n\n{TWO}\n```\nAnything else?",
        f"1. {ONE},\r\n2. {TWO}\r\n".encode("utf-16"),
        f"{ONE}{TWO}".encode("utf-8-sig"),
        json.dumps([json.loads(ONE), json.loads(TWO)], indent=2),
        f'{{"memories": [{ONE}, {TWO}]}}',
        f"{ONE}\n{TWO}\n<think>\n{line('I am a manager at a bakery', 'Draft')}",
        f"<think>{line('I am a manager at a bakery', 'Draft')}</think>\n{ONE}\n{TWO}",
        ONE.replace('"', "'") + "\n" + TWO.replace('"}', '",}'),
        ONE.replace('"', "”") + "\n" + TWO.replace("}", ', "more": {"score": 1}}'),
    ],
)
def test_an_answer_is_read_however_it_was_written(answer):
    result = extract(history(), answer)

    found = [(made["type"], made["content"]) for made in result.store["memories"]]
    assert found == [("preference", "Prefers metric units."), ("fact", "Manages a bakery.")]
    assert result.report.extraction.rejected == {}


def test_a_bad_line_costs_that_line():
    account = extract(history(), f"{ONE[:-9]}\n{TWO}\n{ONE[:30]}").report.extraction

    assert (account.accepted, account.rejected) == (1, {"unreadable": 2})


def test_equal_proposals_become_one_memory_with_all_their_evidence():
    answers = ONE, ONE, line("Metric units only", "prefers metric units")
    together = extract(history(), *answers)
    apart = merge(
        extract(history(), ONE).files, extract(history(), line("Metric units only")).files
    )

    for result in (together, apart):
        (made,) = result.store["memories"]
        assert sorted(made["metadata"]["evidence"].split("\n")) == [
            "I never use miles",
            "Metric units only",
        ]


def test_a_second_run_adds_nothing():
    first = extract(history(), ONE, TWO)
    second = extract(first.files, ONE, TWO)

    assert second.files == first.files
    assert second.report.extraction.rejected == {"duplicate": 2}


@pytest.mark.parametrize("how", ["retracted", "dropped"])
def test_what_was_withdrawn_does_not_come_back_in_any_words(how):
    first = extract(history(), ONE)
    if how == "dropped":
        files = merge(filtered(first.files, drop=list(first.by_id)).files, history()).files
    else:
        edited = first.files[STORE].replace(b'"active"', b'"retracted"')
        files = repair(first.files | {STORE: edited}).files
    again = [ONE, line("Metric units only"), line("in kilometres, I never use", "Thinks in km.")]
    result = extract(files, *again, line("I'm a 'night owl'", "Stays up late."))

    assert (result.report.extraction.accepted, result.report.extraction.rejected) == (
        1,
        {"withdrawn": 3},
    )


def test_an_export_will_do_and_answers_may_come_in_a_folder_or_archive(tmp_path):
    answer = line("Name my canoe", "Has a canoe.")
    (tmp_path / "answers").mkdir()
    (tmp_path / "answers/1.txt").write_text(answer)

    for answers in (tmp_path / "answers", zipped({"1.txt": answer.encode(), "2.txt": b"None."})):
        report = api.extract(EXPORT, answers, out=tmp_path / "out.zip")
        assert report.extraction.accepted == 1 and report.counts.keys() <= {"nothing-proposed"}


@pytest.mark.parametrize("chats", ["export", "bundle", "zipped bundle"])
@pytest.mark.parametrize("folder", ["", "Move/"])
def test_answers_may_be_zipped_together_with_the_chats(chats, folder, tmp_path):
    bundle = tmp_path / "bundle.zip"
    api.convert(EXPORT, out=bundle)
    with zipfile.ZipFile(bundle) as archive:
        files = {
            "export": {"conversations.json": EXPORT},
            "bundle": {name: archive.read(name) for name in archive.namelist()},
            "zipped bundle": {"bundle.zip": bundle.read_bytes()},
        }[chats] | {"answer.txt": line("Name my canoe", "Has a canoe.").encode()}
    upload = zipped({folder + name: data for name, data in files.items()})

    report = api.extract(upload, out=tmp_path / "out.zip")

    assert report.extraction.accepted == 1 and not report.counts
    assert report.summary.conversations == 1


def test_an_answer_that_proposes_nothing_is_said_to():
    assert extract(history(), "I found nothing.").report.counts == {"nothing-proposed": 1}


def test_a_memory_that_is_not_exportable_is_left_out():
    given = history(memory("m", "Secret", access={"exportable": False}))

    assert "m" not in extract(given, ONE).by_id


def test_without_an_answer_or_a_model_the_digest_is_explained():
    with pytest.raises(ModelNotConfigured, match="digest"):
        extract(history())


def test_an_answer_in_rich_text_is_refused_and_not_garbled():
    answer = rb"""{\rtf1\ansi \{"content": "Mag S\'fc\'dfes.", "quote": "I never use miles"\}}"""

    with pytest.raises(InvalidOption, match="plain"):
        extract(history(), answer)


@pytest.mark.parametrize("operation", ["convert", "merge", "filter"])
def test_the_lines_that_a_pasted_list_loses_are_quoted_on_request(operation):
    texts = {"a.txt": "- Keeps bees.", "b.txt": "Here is what I remember about you:\n\n- Rows."}
    lists = [InputFile.of_bytes(name, text.encode()) for name, text in texts.items()]
    told, untold = (
        run(operation, lists, text_provider="claude", explain=explain).report.conversion
        for explain in (True, False)
    )

    (skipped,) = told.skipped_lines
    assert (skipped.file, skipped.text) == ("b.txt", "Here is what I remember about you:")
    assert (skipped.reason, untold.skipped_lines) == (told.skip_reasons[0].reason, [])


def test_an_answer_alone_is_refused():
    with pytest.raises(InvalidOption, match="bundle"):
        run("extract", [InputFile.of_bytes("answer.txt", ONE.encode())])


def test_a_conversion_without_memories_says_what_to_do(tmp_path):
    (note,) = api.convert(EXPORT, out=tmp_path / "out.zip").notes

    assert note.code == "no-memories" and "digest" in note.hint


@pytest.mark.parametrize(
    "answer",
    [
        '{"type": "fact", "memory": "Mag Süßes.", "evidence": "I never use miles"}',
        '{"type": "fact", "content": "Mag S\\u00fc\\u00dfes.", "quote": "I never use miles",}',
        "{„type“: „fact“, „content“: „Mag Süßes.“, „quote“: „I never use miles“}",
        '{"type"："fact"，"content"："Mag Süßes."，"quote"："I never use miles"}',
        '\\{"type": "fact", "content": "Mag Süßes.", "quote": "I never use miles"\\}',
        '{"type": "fact", "content": "Mag\\u0000Süßes.", "quote": ["I never use miles"]}',
    ],
)
def test_other_names_marks_and_escapes_give_the_same_words(answer):
    assert list(extract(history(), answer).memories) == ["Mag Süßes."]


def test_lines_in_translated_fields_are_counted_and_go_to_no_model():
    result = extract(history(), '{"type": "fact", "conteúdo": "Usa km.", "citação": "never use"}')
    assert (result.report.extraction.rejected, result.warnings) == (
        {"unreadable": 1},
        {"nothing-proposed"},
    )


def test_an_answer_in_a_windows_code_page_is_read(stopped_clock):
    answer = line("I never use miles", "Пользователь работает медсестрой и не любит мили.")

    assert extract(history(), answer.encode("cp1251")).store == extract(history(), answer).store


@pytest.mark.parametrize(
    ("said", "quote", "is_accepted"),
    [
        ("Honestly I really can't swim", "Honestly I really can", False),
        ("I am a non-smoker living in Bath", "smoker living in Bath", False),
        ("my salary is 45,000 euros", "my salary is 45", False),
        ("I earn 45,000 euros a year", "000 euros a year", False),
        ("Listen - I live in Bath, 'tis true", "I live in Bath", True),
        ("I am **really allergic** to shellfish", "I am really allergic to shellfish", True),
        ("İstanbul'da IŞIK tasarımcısıyım", "istanbul’da ışık tasarımcısıyım", True),
        ("I keep my <chats> in one folder", "I keep my ‹chats> in one folder", True),
    ],
)
def test_a_quote_may_lose_its_looks_but_no_part_of_a_word(said, quote, is_accepted):
    given = bundle(store(), conversation("c", [message("0", said)]))
    assert extract(given, line(quote)).report.extraction.accepted == is_accepted


@pytest.mark.parametrize(
    ("turns", "quote", "is_accepted"),
    [
        (["Hello", "Hi!", "I'm vegan so no cheese"], "I'm vegan", True),
        (["Hello", "Hi!", "Sou vegana."], "Sou vegana", True),
        (["Hello", "Hi!", "I'm 34."], "I'm 34", True),
        (["Hello", "Any allergies? Tell me.", "Peanuts!"], "peanuts", True),
        (["Hello", "Here is a recipe.", "Peanuts!"], "peanuts", False),
        (["Hello", "Any allergies?", "Peanuts and more"], "peanuts", False),
        (["Hello", "Are you a nurse?", "Yes", "Shall I go on?", "yes"], "yes", False),
    ],
)
def test_a_short_quote_speaks_of_the_user_or_is_a_whole_reply(turns, quote, is_accepted):
    said = [
        message(str(n), text, role=("user", "assistant")[n % 2]) for n, text in enumerate(turns)
    ]
    account = extract(bundle(store(), conversation("c", said)), line(quote)).report.extraction

    assert account.rejected == ({} if is_accepted else {"quote-too-short": 1})


def test_a_custom_type_is_kept():
    answer = ONE.replace('"preference"', '"custom", "custom_type": "units"')
    (made,) = extract(history(), answer).store["memories"]

    assert (made["type"], made["custom_type"]) == ("custom", "units")
    assert made["provenance"]["extracted_at"] > day(28)


def test_a_retracted_memory_stays_away_after_a_filter_by_type():
    answer = line("I never use miles")
    first = extract(history(), answer)
    edited = first.store | {"memories": [first.store["memories"][0] | {"status": "retracted"}]}
    narrowed = filtered(repair(first.files | {STORE: edited}).files, types=["goal"])

    assert extract(narrowed.files, answer).report.extraction.rejected == {"withdrawn": 1}
