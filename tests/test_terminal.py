"""What a person sees in a terminal: help, one screen of results, next steps and progress."""

import json
import os
import pty
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from unicodedata import east_asian_width

import pytest
from click.testing import CliRunner
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from pam_core import api, catalogue
from pam_core.report_formats.outcome import format_outcome, format_remarks
from pam_schemas.changes import Merge
from pam_schemas.contents import MemoryListing
from pam_schemas.report import Finding, Report, Summary
from pam_service.cli import STAGES, main
from pam_service.cli.parameters import as_flags
from tests.support.conversion import zipped
from tests.support.moving import memory, store
from tests.support.service import TEST_SETTINGS, Process, accepts_connections, free_port

ROOT = Path(__file__).parents[1]
CASES = sorted((ROOT / "tests/cases/convert").iterdir())
SERVERS = ("serve", "api", "mcp")


@pytest.fixture(autouse=True)
def among_a_persons_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("memory-store.json", "broken-memory-store.json"):
        shutil.copy(ROOT / "examples" / name, name)
    for name, provider in {
        "chatgpt": "chatgpt",
        "claude": "claude",
        "newer-export": "claude",
    }.items():
        chats = json.loads((ROOT / f"examples/{provider}-export.json").read_text())
        Path(f"{name}.zip").write_bytes(zipped({"conversations.json": chats}))
    api.convert("chatgpt.zip", "claude.zip", out="mine.zip")
    Path("answer.txt").write_text("NO CHANGES")
    Path("notes.md").write_text("# About me\n\n- I keep bees.\n")


def run(command):
    words = shlex.split(command) if isinstance(command, str) else list(map(str, command))
    return CliRunner().invoke(main, words, catch_exceptions=False)


def fits(text):
    widths = [sum(1 + (east_asian_width(c) in "WF") for c in line) for line in text.splitlines()]
    return len(widths) <= 24 and max(widths) <= 100


def example_of(command):
    """The help begins with the usage, the purpose and the example."""
    _, purpose, example, *_ = run(f"{command} --help").stdout.split("\n\n")
    assert purpose.endswith(".")
    return shlex.split(example.removeprefix("  Example: pam-service "))


def steps_in(text):
    return re.findall(r"^To .*:\n  pam-service (.*)$", text, re.MULTILINE)


def in_a_terminal(*command):
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen(command, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        with suppress(OSError):  # Linux ends a terminal with an error.
            while more := os.read(ours, 4096):
                shown += more
    os.close(ours)
    assert process.returncode == 0, shown
    return shown.decode()


def test_the_help_groups_every_command_in_the_order_of_a_move():
    text = run("--help").stdout
    listed = re.findall(r"^\w* +([a-z]+)  +[A-Z]", text, re.MULTILINE)

    assert fits(text) and max(map(len, text.splitlines())) <= 80
    assert listed == [name for stage in STAGES.values() for name in stage]
    assert sorted(listed) == sorted(main.commands)
    assert listed.index("convert") < listed.index("filter") < listed.index("export")


@pytest.mark.parametrize("command", ["", *(name for name in main.commands if name not in SERVERS)])
def test_the_example_in_the_help_runs(command):
    key = Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    Path("key.pem").write_bytes(key)

    result = run(example := example_of(command))

    assert (example[0], result.exit_code) == (command or "convert", 0), result.output
    assert command == "render" or fits(result.output)  # A rendering is the assistant's to read.


@pytest.mark.slow
def test_the_example_of_mcp_runs():
    command = [sys.executable, "-m", "pam_service", *example_of("mcp")]

    assert subprocess.run(command, input=b"", capture_output=True).returncode == 0


@pytest.mark.integration
@pytest.mark.parametrize("command", ["serve", "api"])
def test_the_example_of_a_server_runs(command, tmp_path):
    port = free_port()
    words = [port if word == "8080" else word for word in example_of(command)]
    settings = {**TEST_SETTINGS, "PAM_DATA_DIR": tmp_path / "data"}

    with Process(tmp_path, [sys.executable, "-m", "pam_service", *words], **settings) as server:
        assert server.wait_until(lambda: accepts_connections(port))


@pytest.mark.parametrize("command", main.commands)
def test_a_help_has_its_own_flags_first_and_nothing_that_is_of_no_use(command):
    text = run(f"{command} --help").stdout
    flags = re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.MULTILINE)

    assert ("sarif" in text) == (command == "validate")
    assert "HTTP, " not in text and not re.search(r"`[a-z]+_[a-z]+`", text)
    if "--account" in flags:
        assert set(flags[flags.index("--account") :]) <= {
            *("--account", "--format", "--help"),
            *(("--port", "--save") if command == "mcp" else ()),
        }


@pytest.mark.parametrize(("form", "sign"), [("sarif", '"2.1.0"'), ("junit", "<testsuites")])
def test_any_report_can_still_be_written_for_ci(form, sign):
    assert sign in run(f"convert chatgpt.zip -o new.zip --format {form}").stdout


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_conversion_fits_one_screen_and_names_each_kind_of_warning_once(case):
    shutil.copytree(case / "input", "input")
    report = json.loads(run("merge input mine.zip -o a.zip --format json").stdout)

    result = run("merge input mine.zip -o b.zip")

    if result.exit_code == 0:
        assert fits(result.output), result.output
        assert all(len(re.findall(rf" {code}\b", result.output)) == 1 for code in report["counts"])
    assert not re.search(r"`(text_provider|account|owner_id)\b|/v1/", result.output)


def test_a_report_with_every_warning_at_once_fits_one_screen():
    rules = [rule for rule in catalogue.rules() if rule.severity == "warning"]
    warnings = [Finding(r.code, r.summary * 9, r.hint, "長い/" * 99, line=3) for r in rules] * 3
    merge = Merge(["a", "b"], [], {}, news={"new chats": 9, "new memories": 9})
    merge.examples.update(dict.fromkeys(merge.news, ["猫" * 500] * 5))

    for kinds in (1, 4, 12, 20, len(rules)):
        counts = {rule.code: 1234 for rule in rules[-kinds:]}
        some = [each for each in warnings if each.code in counts]
        report = Report(True, "bundle", [], some, [], counts, Summary(), merge=merge)
        text = format_outcome(report, "Wrote it.", "To go on:\n  next\n")

        assert fits(text), text
        assert "(1,234 times)" in " ".join(text.split()) and text.endswith("  next\n")
        assert kinds > 20 or all(text.count(code) == 1 for code in counts)


def test_a_result_without_counts_does_not_pass_its_listed_warnings_for_all():
    listing = MemoryListing([], [Finding("record-skipped", "It is broken.", "Look.")] * 100)

    assert "record-skipped (100 or more times)" in format_remarks(listing)


def test_a_warning_has_its_count_one_place_and_what_to_do():
    Path("a.txt").write_text("Keeps bees.")

    text = " ".join(run("convert chatgpt.zip a.txt notes.md -o new.zip").stdout.split())

    assert text.startswith("Wrote new.zip, which holds 1 chat, ")
    assert (
        text.count("upload-unread (2 times)")
        == text.count("name that assistant with --text-provider")
        == 1
    )
    assert "See a.txt." in text


@pytest.mark.parametrize(
    "command",
    [
        "convert chatgpt.zip -o 'my chats.zip'",
        "merge mine.zip newer-export.zip -o ./-all.zip",
        "export chatgpt.zip notes.md --text-provider other --redact emails --to digest -o parts",
        "export mine.zip --to cleanup --redact-words '' -o parts",
        "filter mine.zip --platforms claude -o chosen",
        "edit memory-store.json --add Rows. -o edited.json",
        "validate broken-memory-store.json",
        "validate chatgpt.zip",
        "inspect claude.zip",
        "repair claude.zip -o new.zip",
        "render mine.zip broken-memory-store.json",
    ],
)
def test_each_next_step_can_be_pasted_also_a_second_time(command):
    for _ in range(2):
        for made in ("parts", "chosen"):
            shutil.rmtree(made, ignore_errors=True)
        Path("answer.txt").unlink(missing_ok=True)
        steps = steps_in(run(command).output)
        Path("answer.txt").write_text("NO CHANGES")

        assert steps
        for step in steps:
            assert (result := run(step)).exit_code == 0, result.output


def test_a_next_step_keeps_the_redaction_and_does_not_print_its_words():
    text = run("export mine.zip --to digest --redact emails --redact-words Zorblat -o d").stdout

    assert "Zorblat" not in text
    assert steps_in(text)[0].endswith("--redact emails --redact-words")
    assert "requires an argument" in run(steps_in(text)[0].replace("answer-2", "answer")).stderr


def test_hints_name_flags_and_leave_the_users_words_alone():
    hint = "Give `text_provider=other`, `deep=false` or `explain=true` to `extract`: '`since`.txt'."

    assert as_flags(hint) == (
        "Give --text-provider other, --no-deep or --explain to `extract`: '`since`.txt'."
    )
    Path("a.txt").write_text("- Types `since` a lot.")
    merged = run("merge mine.zip a.txt --text-provider other -o a.zip")
    assert "1 new memory: “Types `since` a lot.”" in merged.stdout


@pytest.mark.parametrize(
    ("command", "exit_code", "says"),
    [
        ("render notes.md", 1, "name that assistant with --text-provider"),
        ("export mine.zip notes.md --to markdown -o notes", 1, "--text-provider"),
        ("filter mine.zip --redact email -o new.zip", 2, "'emails'"),
        ("filter mine.zip --since May -o new.zip", 2, "--since must be a day"),
        ("filter mine.zip --drop nothing -o new.zip", 0, "One is nothing."),
        ("filter mine.zip --redact-words mint,Zzz -o new.zip", 0, "matched nothing: word 2"),
        ("filter memory-store.json --drop m1 -o new.json", 0, "holds 2 memories"),
        ("render claude.zip", 0, "with --text-provider set"),
        ("render mine.zip --max-chars 10", 0, "1 beyond --max-chars"),
        ("convert mine.zip --provider openai -o new.zip", 2, "Choose from: "),
        ("convert chatgpt.zip --provider grok -o new.zip", 2, "The input is from ChatGPT"),
        ("convert chatgpt.zip --owner-id '' -o new.zip", 2, "at --owner-id"),
        ("extract mine.zip -o new.zip", 2, "--to digest"),
        ("search mine.zip mint", 2, "Missing option '--query'"),
        ("edit memory-store.json --retract m1,m2 --pin m3 -o new.json", 0, "Made 3 edits."),
        ("export mine.zip --to markdown -o all.md", 0, "Wrote the folder all.md,"),
    ],
)
def test_a_usual_mistake_is_explained_in_the_terms_of_the_command(command, exit_code, says):
    result = run(command)

    assert (result.exit_code, says in result.output) == (exit_code, True), result.output
    assert "json-syntax" not in result.output


def test_each_platform_gets_its_own_day_for_the_next_digest():
    days = api.extract("mine.zip", "answer.txt", out="a.zip").extraction.next_since

    text = run("extract mine.zip answer.txt -o mine.zip").stdout

    assert len(set(days.values())) == 2
    assert all(f"  --since {day} for {name}\n" in text for name, day in days.items())


@pytest.mark.parametrize(
    ("given", "out"),
    [
        ("mine.zip", "mine.zip"),
        ("claude.zip", "mine-2.zip"),
        ("mine.zip --redact emails", "mine-2.zip"),
    ],
)
def test_an_answer_goes_into_the_archive_unless_that_would_change_more(given, out):
    assert f" -o {out}" in steps_in(run(f"export {given} --to digest -o parts").stdout)[0]


def test_an_empty_digest_is_not_to_be_pasted():
    text = run("export mine.zip --to digest --since 2999-01-01 -o parts").stdout

    assert "an earlier day" in text and "Paste" not in text and steps_in(text) == []


def test_the_message_of_one_change_is_not_told_of_others():
    Path("a.json").write_text(json.dumps(store(memory("a", "Rows."))).replace("}", ",}", 2))

    text = " ".join(run("repair a.json -o b.json").stdout.split())

    assert "json-syntax 2 times, first at a.json: Line 1: " in text


def test_the_start_of_a_chats_id_drops_it_and_a_merge_says_so_once():
    own = api.search("mine.zip", query="bitter").hits[0].conversation_id

    assert "Removed: 1 chat" in run(f"filter mine.zip --drop {own[:8]} -o mine.zip").stdout
    text = run("merge mine.zip claude.zip -o mine.zip").stdout
    assert "You dropped 1 chat before" in text and "Changed" not in text


def test_repair_is_not_suggested_for_what_is_no_pam():
    assert steps_in(run("validate notes.md").stdout) == []


def test_the_id_that_the_listing_shows_drops_that_memory_and_no_other():
    names = ("memory-1", "memory-10", "0123456789", "abcdefghij")
    Path("a.json").write_text(json.dumps(store(*(memory(own, f"Is {own}.") for own in names))))
    assert "01234567  " in run("memories a.json").stdout

    for _ in range(2):
        run("filter a.json --drop memory-1,01234567,abcdef -o a.json")

        assert {each.id for each in api.memories("a.json").memories} == {names[1], names[3]}


def test_a_bare_list_of_memories_is_told_the_schema_to_write_and_can_be_converted():
    Path("list.json").write_text('{"memories": [{"content": "Keeps bees."}]}')

    text = run("validate list.json").stdout

    assert "set 'schema' to 'portable-ai-memory'" in text
    assert "holds 1 memory" in run(steps_in(text)[0]).stdout


@pytest.mark.slow
def test_a_terminal_gets_one_screen_of_hits_and_a_pipe_the_usual_number():
    memories = [memory(f"m{n}", f"Keeps bees in hive {n}. " * 30) for n in range(30)]
    Path("a.json").write_text(json.dumps(store(*memories)))
    words = ["search", "a.json", "--query", "bees"]

    shown = in_a_terminal(sys.executable, "-m", "pam_service", *words).rpartition("\x1b[K")[2]

    assert fits(shown) and "add --offset 5." in shown
    assert run(words).stdout.count("memory m") == 20


# The command's work waits until the progress line has been drawn twice.
SLOWED = """\
import os, sys, time
from pam_core.dispatch import offline
from pam_service.cli import main
writes, write, perform = [], os.write, offline.perform
os.write = lambda *given: writes.append(given) or write(*given)
def slowly(*given):
    result = perform(*given)
    before = len(writes)
    while len(writes) < before + 2:
        time.sleep(0.01)
    return result
offline.perform = slowly
main()
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "phase", "result"),
    [
        ("validate mine.zip", "Validating", "Valid"),
        ("convert claude.zip -o a.zip", "%", "Wrote"),
        ("search mine.zip --query mint", "Indexing 100%", "20"),
    ],
)
def test_long_work_shows_progress_which_is_erased_at_the_end(command, phase, result):
    *progress, last = in_a_terminal(sys.executable, "-c", SLOWED, *command.split()).split("\x1b[K")

    assert phase in progress[-1] and last.startswith(result)


def test_an_export_for_an_assistant_points_to_render():
    result = run("export mine.zip --to gemini -o gemini.zip")

    assert result.exit_code == 2 and "use `render`" in result.output


@pytest.mark.parametrize("own", [{}, {"recipes.pdf": b"%PDF-1.7"}])
def test_only_files_of_the_persons_own_are_named_as_unread(own):
    chats = {"conversations.json": (ROOT / "examples/chatgpt-export.json").read_bytes()}
    usual = {"chat.html": b"<html></html>", "message_feedback.json": [], "ads.json": []}
    Path("usual.zip").write_bytes(zipped(chats | usual | own))

    said = re.findall("Nothing was taken .*", run("convert usual.zip -o usual").output)

    assert said == [f"Nothing was taken from 1 file, such as {name}" for name in own]
