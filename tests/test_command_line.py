"""The offline commands and the Python API, on the files in examples/."""

import gc
import json
import shutil
import signal
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path

import pytest
from click.testing import CliRunner
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from pam_core import api
from pam_core.errors import ExportUnrecognised, InvalidOption, PamError
from pam_service.cli import main
from tests.support.chat_exports import chatgpt_export
from tests.support.claude import chat, message
from tests.support.conversion import unzipped, zipped
from tests.support.moving import memory, store
from tests.support.service import wait_for

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture(autouse=True)
def among_the_examples(tmp_path, monkeypatch):
    for example in EXAMPLES.glob("*.json"):
        shutil.copy(example, tmp_path)
    monkeypatch.chdir(tmp_path)


def run(command, **options):
    return CliRunner().invoke(main, command.split(), catch_exceptions=False, **options)


@pytest.mark.parametrize(
    ("command", "exit_code", "says"),
    [
        ("validate memory-store.json", 0, "Valid"),
        ("validate broken-memory-store.json", 1, "broken-memory-store.json:31:"),
        ("validate broken-memory-store.json --no-deep --ignore schema-pattern", 0, "Valid"),
        ("validate broken-memory-store.json --format sarif", 1, '"2.1.0"'),
        ("validate broken-memory-store.json --format junit", 1, "<failure"),
        ("validate chatgpt-export.json", 1, "convert"),
        ("validate absent.json", 2, "absent.json"),
        ("validate memory-store.json --ignore content-hsh", 2, "content-hash"),
        ("inspect broken-memory-store.json", 1, "preference 1"),
        ("inspect memory-store.json --format json", 0, '"memories":3'),
        ("inspect chatgpt-export.json", 1, "document-unknown"),
        ("convert memory-store.json -o out", 2, "export-unrecognised"),
        ("convert chatgpt-export.json -o out.json", 2, ".zip"),
        ("convert chatgpt-export.json -o .", 2, "not an empty folder"),
        ("convert chatgpt-export.json -o memory-store.json/out.zip", 2, "memory-store.json"),
        ("render memory-store.json --types instruction", 0, "metric units"),
        ("render broken-memory-store.json", 1, "content-hash"),
        ("sign memory-store.json --key memory-store.json", 2, "signing-key-unusable"),
    ],
)
def test_a_command_exits_as_documented_and_leaves_nothing(command, exit_code, says):
    before = sorted(Path().iterdir())

    result = run(command)

    assert (result.exit_code, says in result.output) == (exit_code, True), result.output
    assert sorted(Path().iterdir()) == before


def test_a_document_can_come_on_standard_input():
    result = run("validate - --format json", input=Path("memory-store.json").read_bytes())

    assert json.loads(result.stdout)["valid"] is True


def test_a_folder_and_a_zip_hold_the_same_conversations():
    for out in ("folder", "bundle.zip"):
        assert run(f"convert chatgpt-export.json claude-export.json -o {out}").exit_code == 0
        assert run(f"validate {out} --strict").exit_code == 0

    with zipfile.ZipFile("bundle.zip") as archive:
        names = [name for name in archive.namelist() if name.startswith("conversations/")]
        assert len(names) == 2
        assert all(archive.read(name) == Path("folder", name).read_bytes() for name in names)


def test_repair_merge_and_sign_follow_one_another():
    pem = Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.PKCS8,
        serialization.BestAvailableEncryption(b"secret"),
    )
    Path("key.pem").write_bytes(pem)

    assert run("repair broken-memory-store.json -o mended.json").exit_code == 0
    assert run("convert chatgpt-export.json -o chats.zip").exit_code == 0
    assert run("merge mended.json chats.zip -o all.zip --owner-id me").exit_code == 0
    assert run("sign all.zip --key key.pem --ask-password", input="secret\n").exit_code == 0

    summary = api.inspect("all.zip")
    assert (summary.memories, summary.conversations, summary.signature) == (4, 1, "verified")


def test_a_file_name_cannot_steer_the_terminal():
    Path("\x1b[2Jx.json").write_text("{")

    assert "\x1b" not in run("validate \x1b[2Jx.json", color=True).output


@pytest.mark.parametrize(
    "command", ["render", "search --query red", "search --query red --format json"]
)
def test_a_memory_cannot_steer_the_terminal(command):
    Path("a.json").write_text(json.dumps(store(memory("m", "\x1b[2J \x9b2J red \x7f\x07"))))

    printed = run(f"{command} a.json", color=True).output

    assert "red" in printed and printed.replace("\n", "").isprintable()


def test_the_api_takes_paths_and_bytes_and_checks_its_options():
    assert api.validate(Path("memory-store.json").read_bytes(), strict=True).valid
    assert api.convert("claude-export.json", out="b.zip", owner_id="me").summary.messages == 3
    with pytest.raises(InvalidOption, match="strict"):
        api.validate("memory-store.json", stritc=True)
    with pytest.raises(ExportUnrecognised):
        api.convert(b'{"a": 1}', out="nothing.zip")
    assert not Path("nothing.zip").exists()


@pytest.mark.parametrize("given", ["data", "data/memory-store.json"])
def test_ci_reports_name_a_file_from_the_working_folder(given):
    Path("data").mkdir()
    shutil.copy("broken-memory-store.json", "data/memory-store.json")

    assert '"uri":"data/memory-store.json"' in run(f"validate {given} --format sarif").stdout
    assert '"file":"memory-store.json"' in run(f"validate {given} --format json").stdout


@pytest.fixture
def key():
    pem = Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    Path("key.pem").write_bytes(pem)
    return Path("key.pem").resolve()


@pytest.mark.parametrize("out", ["fixed.zip", "fixed", "deeper/fixed.zip"])
@pytest.mark.parametrize("command", ["repair", "merge", "sign --key {key}"])
def test_an_output_inside_the_input_folder_holds_no_draft(command, out, key, monkeypatch):
    api.convert("chatgpt-export.json", out="bundle")
    files = {path.relative_to("bundle").as_posix() for path in Path("bundle").rglob("*.json")}
    monkeypatch.chdir("bundle")
    Path(".pam-k1lled_1/bundle").mkdir(parents=True)
    shutil.copy("memory-store.json", ".pam-k1lled_1/bundle")

    assert run(f"{command.format(key=key)} . -o {out}").exit_code == 0

    root = zipfile.Path(out) if out.endswith(".zip") else Path(out)
    assert {item.name for item in root.iterdir()} == {name.split("/")[0] for name in files}


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o400])
@pytest.mark.parametrize("command", ["sign {0} --key key.pem", "repair {0} -o {0}"])
def test_a_file_that_is_replaced_keeps_its_permissions(command, mode, key):
    api.convert("chatgpt-export.json", out="bundle.zip")
    for name in ("memory-store.json", "bundle.zip"):
        Path(name).chmod(mode)

        assert run(command.format(name)).exit_code == 0
        assert Path(name).stat().st_mode & 0o777 == mode


@pytest.mark.parametrize("packing", ["zip", "folder"])
def test_inspecting_an_export_advises_to_convert_it(packing):
    Path("export").mkdir()
    shutil.copy("chatgpt-export.json", "export/conversations.json")

    result = run(
        f"inspect {shutil.make_archive('a', 'zip', 'export') if packing == 'zip' else 'export'}"
    )

    assert (result.exit_code, "convert" in result.stdout) == (1, True)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: api.validate("missing.json"), FileNotFoundError),
        (lambda: api.inspect("missing.json"), FileNotFoundError),
        (lambda: api.render("memory-store.json/inside"), NotADirectoryError),
        (lambda: api.merge("memory-store.json", "missing.zip", out="a.zip"), FileNotFoundError),
        (lambda: api.repair("memory-store.json", out="memory-store.json/a.zip"), OSError),
    ],
)
def test_a_path_that_cannot_be_used_is_a_pam_error_and_still_an_os_error(call, cause):
    with pytest.raises(PamError, match=r"json|zip") as raised:
        call()

    assert isinstance(raised.value, cause)
    assert raised.value.problem().code == "file-unusable"


def test_validating_leaves_the_garbage_collector_alone(monkeypatch):
    """It belongs to the whole process, whose other threads may be validating too."""
    monkeypatch.delattr(gc, "disable")

    assert api.validate("memory-store.json").valid


@pytest.mark.parametrize(
    "command", ["convert claude-export.json", "repair memory-store.json", "merge memory-store.json"]
)
def test_the_sign_flag_uses_the_configured_key(command, key):
    refused = run(f"{command} -o out.zip --sign")
    signed = run(f"{command} -o out.zip --sign", env={"PAM_SIGNING_KEY_FILE": str(key)})

    assert (refused.exit_code, "PAM_SIGNING_KEY_FILE" in refused.stderr) == (2, True)
    assert (signed.exit_code, api.inspect("out.zip").signature) == (0, "verified")


@pytest.mark.parametrize(
    "given",
    [
        "x/b/memory-store.json y/b/memory-store.json",
        "x/b y/b",
        "x y",
        "x",
        "x/b/memory-store.json y/b",
        "x/b ../{here}/y/b",
        "../{here}/x/b/memory-store.json {here}/x/b/memory-store.json",
        "{absolute}/x/b {absolute}/y/b/memory-store.json",
    ],
)
def test_ci_reports_tell_namesakes_apart_by_the_paths_given(given):
    here = Path.cwd()
    for folder in ("x/b", "y/b", f"{here.name}/x/b"):
        Path(folder).mkdir(parents=True)
        shutil.copy("broken-memory-store.json", f"{folder}/memory-store.json")
    paths = given.format(here=here.name, absolute=here)

    log = json.loads(run(f"validate {paths} --format sarif").stdout)

    places = [result["locations"][0]["physicalLocation"] for result in log["runs"][0]["results"]]
    stores = {str(next(Path(path).rglob("*.json"), path)) for path in paths.split()}
    assert {place["artifactLocation"]["uri"] for place in places} == stores


def test_a_large_team_is_listed_in_full_as_json_and_an_address_picks_its_person():
    ids = [f"account-{number}" for number in range(250)]
    users = [{"uuid": id, "email_address": f"{id}@example.com"} for id in ids]
    chats = [chat(message("human", f"From {id}."), id=id, account=id) for id in ids]
    Path("team.zip").write_bytes(zipped({"users.json": users, "conversations.json": chats}))

    as_json, as_text = (run(f"convert team.zip -o o.zip --format {f}") for f in ("json", "text"))
    picked = run("convert team.zip -o o.zip --account Account-77@example.com")

    assert (as_json.exit_code, list(json.loads(as_json.stdout)["accounts"])) == (2, ids)
    assert "250 people. Pick one with --account" in as_text.stderr
    assert "account-0  account-0@example.com (1 record)" in as_text.stderr
    assert len(as_text.stderr.splitlines()) == 12
    assert picked.exit_code == 0
    bundle = b"".join(unzipped(Path("o.zip").read_bytes()).values())
    assert (bundle.count(b"From account-"), b"From account-77." in bundle) == (1, True)
    assert b"@example.com" not in bundle
    assert run("convert team.zip -o all --each-account").stdout.startswith(
        "Wrote 250 bundles to all. all/accounts.json says whose each one is."
    )


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("convert memory-store.json -o out", "export-unrecognised"),
        ("convert chatgpt-export.json -o memory-store.json/out.zip", "file-unusable"),
        ("merge broken-memory-store.json -o out", "input-invalid"),
        ("sign memory-store.json --key memory-store.json", "signing-key-unusable"),
    ],
)
def test_a_failure_is_a_problem_on_standard_output_if_json_was_asked_for(command, code):
    assert json.loads(run(f"{command} --format json").stdout)["code"] == code
    assert run(command).stdout == ""


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_command_that_is_ended_leaves_no_draft(number):
    Path("large.json").write_bytes(chatgpt_export(400))
    Path("out").mkdir()
    command = [sys.executable, "-m", "pam_service", "convert", "large.json", "-o", "out/bundle"]
    heed = partial(signal.signal, number, signal.SIG_DFL)  # the tests may run under nohup
    with subprocess.Popen(command, preexec_fn=heed) as process:
        wait_for(lambda: any(Path("out").glob(".pam-*/**/*.json")), pause=0.002)
        process.send_signal(number)
    assert (process.returncode, list(Path("out").iterdir())) == (-number, [])


def test_memories_are_listed_and_edited():
    memories = memory("3f2a9c-oslo", "Lives in Oslo."), memory("77b0e1-pipe", "Smokes\x1b[2J.")
    Path("mine.json").write_text(json.dumps(store(*memories)))
    edits = "--reword 3f2a9c Moved,away. --retract 77b0e1 --add Rows. --type skill --pin 3f2a9c"

    assert run("memories mine.json").output.startswith("3f2a9c-o  2025-01-01  Lives in Oslo.\n")
    assert "4 edits" in run(f"edit mine.json -o mine.json {edits}").output
    listed = [line[22:] for line in run("memories mine.json").output.splitlines()]
    assert listed == ["(pinned) Moved,away.", "Rows."]
    everything = run("memories mine.json --all").output
    assert "it was reworded" in everything
    assert "\x1b" not in everything
    assert "for '000000'" in run("edit mine.json -o mine.json --restore 000000").output
    assert run("edit mine.json -o mine.json").exit_code == 2
