"""What an output may replace, who can read it, and what a killed run leaves."""

import json
import os
import shutil
import stat
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from pam_core import api
from pam_core.documents.writers.drafts import draft_beside
from pam_core.errors import InvalidOption
from pam_core.exporters import EXPORTERS
from tests.snapshots.inputs import signable
from tests.support.chat_exports import chatgpt_export
from tests.support.conversion import unzipped, zipped
from tests.support.remembering import bio, chat_in, of_chatgpt
from tests.support.service import wait_for

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture(autouse=True)
def among_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("dl").mkdir()
    export = (EXAMPLES / "chatgpt-export.json").read_bytes()
    shutil.copy(EXAMPLES / "memory-store.json", "store.json")
    for name, data in {
        "dl/conversations.json": export,
        "compact.json": json.dumps(json.loads(export), separators=(",", ":")).encode() + b"\n",
        "export.zip": zipped({"conversations.json": export}),
        "bundle.zip": zipped(signable()),
        "backup.zip": zipped({f"pam/{n}": f for n, f in signable().items()} | {"a.jpg": b"\xff"}),
        "photos.zip": zipped({"a.jpg": b"\xff\xd8"}),
        "cut.zip": zipped(signable())[:500],
        "diary.txt": b"Dear diary\n",
        "graph.jsonl": b'{"type":"entity","name":"Ada","entityType":"person","observations":[]}',
    }.items():
        Path(name).write_bytes(data)
    Path("link.zip").symlink_to("bundle.zip")
    Path("door").symlink_to("dl")
    os.link("bundle.zip", "twin.zip")
    umask = os.umask(0o022)
    yield
    os.umask(umask)


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def call(command, out):
    name, *words = command.split()
    to = {"to": words.pop(0)} if name == "export" else {}
    return getattr(api, name)(*words, out=out, **to)


@pytest.mark.parametrize(
    ("command", "out", "says"),
    [
        ("export digest bundle.zip", "bundle.zip", "also an input"),
        ("export digest bundle.zip", "dl/../bundle.zip", "also an input"),
        ("export digest bundle.zip", "link.zip", "also an input"),
        ("export digest link.zip", "twin.zip", "also an input"),
        ("export librechat dl/conversations.json", "door/conversations.json", "also an input"),
        ("convert export.zip", "export.zip", "also an input"),
        ("convert export.zip bundle.zip", "bundle.zip", "also an input"),
        ("export open-webui dl", "dl/chats.json", "inside the input folder"),
        ("export markdown dl", "door/new/notes", "inside the input folder"),
        ("export markdown door", "dl/notes.zip", "inside the input folder"),
        ("merge export.zip", "export.zip", "something other"),
        ("filter dl", "dl/conversations.json", "something other"),
        ("convert dl", "photos.zip", "something other"),
        ("convert dl", "cut.zip", "something other"),
        ("repair backup.zip", "backup.zip", "something other"),
        ("export markdown dl", "bundle.zip", "something other"),
        ("export chatgpt bundle.zip", "export.zip", "something other"),
        ("export librechat bundle.zip", "compact.json", "something other"),
        ("export open-webui bundle.zip", "store.json", "something other"),
        ("export jsonl bundle.zip", "diary.txt", "something other"),
        ("export mcp-memory bundle.zip", "graph.jsonl", "something other"),
    ],
)
def test_an_output_that_would_lose_something_is_refused(command, out, says):
    before = everything()

    with pytest.raises(InvalidOption, match=says):
        call(command, out)

    assert everything() == before


@pytest.mark.parametrize("command", ["convert dl", "merge dl", "export pam dl"])
def test_a_bundle_does_not_lose_its_record_of_what_was_left_out(command):
    api.filter("bundle.zip", out="mine.zip", redact=["emails"])
    before = everything()

    with pytest.raises(InvalidOption, match="what you redacted"):
        call(command, "mine.zip")

    assert everything() == before


@pytest.mark.parametrize("write", [api.convert, api.merge])
def test_a_bundle_that_is_no_input_does_not_lose_its_chats(write):
    claude = EXAMPLES / "claude-export.json"
    write(claude, out="mine.zip")
    before = everything()

    with pytest.raises(InvalidOption, match="would lose this: chats"):
        write("dl", out="mine.zip")

    assert everything() == before
    assert write("dl", claude, out="mine.zip", owner_id="me").valid


@pytest.mark.parametrize("write", [api.convert, api.merge])
def test_a_bundle_that_is_no_input_does_not_lose_its_edits(write):
    write("dl", out="plain.zip")
    for content in ("Keeps wasps.", "Keeps bees."):
        api.edit("plain.zip", out="mine.zip", edits=[{"type": "fact", "content": content}])
    before = everything()

    with pytest.raises(InvalidOption, match="your edits"):
        write("dl", out="mine.zip")

    assert everything() == before
    assert all(api.merge("mine.zip", "dl", out="next.zip").valid for _ in range(2))


@pytest.mark.parametrize(
    ("command", "work"),
    [
        ("filter dl", "edit"),
        ("export pam dl", "edit"),
        ("extract dl answer.txt", "edit"),
        ("extract dl answer.txt", "drop"),
    ],
)
def test_a_new_export_that_is_written_over_the_archive_does_not_undo_its_work(command, work):
    Path("answer.txt").write_text("NO CHANGES")
    if work == "edit":
        api.edit("dl", out="mine.zip", edits=[{"content": "Keeps bees."}])
    else:
        api.filter("dl", out="mine.zip", drop=[api.memories("dl").memories[0].id])
    before = everything()

    with pytest.raises(InvalidOption, match=r"your edits|what you dropped"):
        call(command, "mine.zip")

    assert everything() == before


def test_a_filter_can_be_tried_again_without_a_memory_that_was_added_by_hand():
    added = api.edit("dl", out="mine.zip", edits=[{"content": "Keeps bees."}]).edit.ids
    api.filter("mine.zip", out="chosen.zip")

    assert api.filter("mine.zip", out="chosen.zip", drop=added).filter.removed["memories"] == 1


def test_an_export_does_not_replace_the_file_that_came_on_standard_input():
    call("export librechat dl", "chats.json")

    with pytest.raises(InvalidOption, match="also an input"):
        api.export(Path("chats.json").read_bytes(), to="librechat", out="chats.json")


@pytest.mark.parametrize("out", ["b/attachments/clean.zip", "b/conversations/moving.json"])
def test_a_bundle_is_not_written_among_the_files_of_its_input(out):
    call("filter bundle.zip", "b")

    with pytest.raises(InvalidOption, match="inside the input folder"):
        call("filter b", out)


@pytest.mark.parametrize("to", EXPORTERS)
def test_an_export_replaces_an_empty_file_and_its_own_earlier_result(to):
    out = Path(EXPORTERS[to].file_name)
    out.touch()
    call(f"export {to} store.json", out)
    call(f"export {to} dl", out)
    earlier = out.read_bytes()

    for _ in range(2):
        call(f"export {to} bundle.zip", out)

    assert out.read_bytes() != earlier


@pytest.mark.parametrize(
    ("command", "out"),
    [
        ("convert dl", "dl/bundle.zip"),
        ("merge dl", "dl/bundle.zip"),
        ("filter bundle.zip", "link.zip"),
        ("repair store.json", "store.json"),
        ("repair store.json", "lone.zip"),
    ],
)
def test_a_bundle_replaces_a_bundle(command, out):
    first, second = call(command, out), call(command, out)

    assert first.summary == second.summary == api.inspect(out)
    assert Path("link.zip").is_symlink()


def test_a_bundle_with_a_file_in_an_unusual_place_can_be_repaired_in_place():
    files = signable()
    chat = json.dumps(files["conversations/moving.json"])
    files["conversations/moving.json"] = chat.replace("attachments/loaf.png", "media/loaf.png")
    files["media/loaf.png"] = files.pop("attachments/loaf.png")
    Path("other.zip").write_bytes(zipped(files))

    assert call("repair other.zip", "other.zip").valid
    assert set(unzipped(Path("other.zip").read_bytes())) == set(files)


@pytest.mark.parametrize(
    ("command", "out"),
    [
        ("filter bundle.zip", "b"),
        ("filter bundle.zip", "b.zip"),
        ("repair store.json", "b.json"),
        ("export markdown bundle.zip", "notes"),
        ("export markdown bundle.zip", "notes.zip"),
        ("export jsonl bundle.zip", "chats.jsonl"),
    ],
)
def test_only_its_owner_can_read_what_is_new(command, out):
    call(command, Path("new/deeper", out))

    for path in [Path("new"), *Path("new").rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600)
        if path.suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                assert {entry.external_attr >> 16 for entry in archive.infolist()} == {0o100600}


@pytest.mark.slow
def test_the_next_run_removes_a_killed_run_s_draft_and_spares_a_live_one():
    Path("large.json").write_bytes(chatgpt_export(400))
    Path("out/.pam-personal").mkdir(parents=True)
    command = [sys.executable, "-m", "pam_service", "convert", "large.json", "-o", "out/bundle"]
    with subprocess.Popen(command, env=os.environ | {"PAM_CONVERSION_PROCESSES": "1"}) as process:
        wait_for(lambda: any(Path("out").glob(".pam-*/**/*.json")), pause=0.002)
        process.kill()
    assert len(os.listdir("out")) == 2

    with draft_beside(Path("out", "result.zip")) as live:
        live.touch()
        call("convert dl", "out/small.zip")

        assert set(os.listdir("out")) == {".pam-personal", live.parent.name, "small.zip"}


def test_a_filter_of_a_newer_export_is_no_retry_that_may_forget_drops():
    exports = {"january.zip": [chat_in(1, bio("Rows."))]}
    exports["march.zip"] = [*exports["january.zip"], chat_in(2), chat_in(3)]
    for name, chats in exports.items():
        Path(name).write_bytes(zipped(of_chatgpt(*chats)))
    rows = api.memories("january.zip").memories[0].id
    newest = api.search("march.zip", query="month 3", match="all").hits[0].conversation_id
    api.filter("january.zip", out="mine.zip", drop=[rows])

    with pytest.raises(InvalidOption, match="what you dropped"):
        api.filter("march.zip", out="mine.zip", redact=["emails"])

    assert api.filter("march.zip", out="mine.zip", drop=[rows, newest]).summary.memories == 0
    assert api.filter("march.zip", out="mine.zip").summary.memories == 1
