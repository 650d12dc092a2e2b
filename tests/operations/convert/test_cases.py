"""What must hold for every importer, tried on every case."""

import codecs
import json
import re

import msgspec
import pytest

from pam_core.catalogue import importers
from pam_core.errors import PamError
from pam_core.importer_kit import warnings
from pam_core.reporting.rules import Rule, declared_in
from tests.support.conversion import (
    CONVERTED,
    DROP,
    EXPECTED,
    REFUSED,
    case_files,
    convert,
    field_paths,
    unzipped,
    with_field,
    zipped,
)

EXPECTATIONS = {
    *("why", "params", "refused", "warnings", "never"),
    *("provider", "conversations", "attachments", "texts", "not_texts", "citations"),
    *("memories", "not_memories", "memory_count", "memory_types", "memory_dates"),
}
OTHER_TYPES = [None, "text", 7, -1e300, True, [], [None, "x"], {}, {"x": [1]}, [{}]]
_SCRIPT = re.compile(rb"[\w.]+ = ")


def convert_case(name, files=None):
    return convert(files or case_files(name), **EXPECTED[name].get("params", {}))


def unpacked(files):
    """The files with each export's archives opened into folders."""
    flat = {}
    for name, data in files.items():
        is_archive = name.endswith(".zip") and data.startswith(b"PK")
        if is_archive and not re.search(r"-[0-9a-f]{16}\.zip|file[-_]|-files/", name):
            flat |= {f"{name[:-4]}/{inner}": d for inner, d in unpacked(unzipped(data)).items()}
        else:
            flat[name] = data
    return flat


def assert_memories_are_as_expected(memories, expect):
    def holding(text):
        return [memory for memory in memories if text in memory["content"]]

    assert [text for text in expect["memories"] if not holding(text)] == []
    assert {memory["content"] for memory in memories} & set(expect.get("not_memories", [])) == set()
    assert expect.get("memory_count") in (None, len(memories))
    for text, kind in expect.get("memory_types", {}).items():
        assert kind in [memory["type"] for memory in holding(text)], text
    for text, day in expect.get("memory_dates", {}).items():
        assert day in [memory["temporal"]["created_at"][:10] for memory in holding(text)], text


@pytest.mark.parametrize("name", EXPECTED)
def test_every_expectation_is_one_that_is_checked(name):
    assert set(EXPECTED[name]) <= EXPECTATIONS


@pytest.mark.parametrize("name", CONVERTED)
def test_the_bundle_holds_what_is_expected(name):
    expect, result = EXPECTED[name], convert_case(name)

    assert expect["conversations"] in (None, len(result.conversations))
    assert expect["attachments"] in (None, len(result.attachments))
    providers = set(expect["provider"].split(","))
    assert {chat["provider"]["name"] for chat in result.conversations} <= providers
    assert [text for role, text in expect["texts"] if text not in result.said_by(role)] == []
    assert [
        text for role, text in expect.get("not_texts", []) if text in result.said_by(role)
    ] == []
    cited = {citation.get("url") for m in result.messages for citation in m.get("citations", [])}
    assert set(expect.get("citations", [])) <= cited
    assert_memories_are_as_expected(result.store["memories"], expect)
    assert set(expect.get("warnings", [])) <= result.warnings
    assert result.warnings <= {rule.code for rule in declared_in(Rule, warnings)}
    for secret in expect.get("never", []):
        assert not result.holds(secret)
        assert secret.encode() not in msgspec.json.encode(result.report)
    written = result.report.conversion.written
    assert written["messages"] == len(result.messages) == result.report.summary.messages
    assert written["attachments"] == len(result.attachments)


@pytest.mark.parametrize("name", REFUSED)
def test_the_upload_is_refused(name):
    with pytest.raises(PamError) as refusal:
        convert_case(name)

    assert refusal.value.code == EXPECTED[name]["refused"]
    assert not [
        secret for secret in EXPECTED[name].get("never", []) if secret in str(refusal.value)
    ]


def without_guessed_times(result):
    """An input with no time at all takes the clock's, which may tick between two runs."""
    text = repr(result.essence())
    if result.store["export_date"] not in text:
        return text
    return re.sub(
        r"sha256:\w+|'export_id': '.*?'", "", text.replace(result.store["export_date"], "")
    )


@pytest.mark.parametrize("name", CONVERTED)
def test_converting_again_gives_the_same_bundle(name):
    assert without_guessed_times(convert_case(name)) == without_guessed_times(convert_case(name))


@pytest.mark.parametrize("name", CONVERTED)
def test_a_folder_zipped_again_on_a_mac_gives_the_same_bundle(name):
    files = {f"My export/{path}": data for path, data in unpacked(case_files(name)).items()}
    litter = {f"__MACOSX/{path}": b"\0\5\26\7" for path in files} | {".DS_Store": b"\0"}
    again = convert_case(name, {"Archive.zip": zipped(dict(reversed((files | litter).items())))})

    assert without_guessed_times(again) == without_guessed_times(convert_case(name))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", CONVERTED)
def test_a_file_saved_by_windows_gives_the_same_bundle(name, encoding):
    original = convert_case(name)
    carried = set(original.attachments.values())
    files = unpacked(case_files(name))
    for path, data in files.items():
        if data not in carried and path.endswith((".json", ".js", ".html", ".txt", ".csv")):
            text = data.removeprefix(codecs.BOM_UTF8).decode(errors="replace")
            files[path] = re.sub(r"\r?\n", "\r\n", text).encode(encoding)

    assert without_guessed_times(convert_case(name, files)) == without_guessed_times(original)


def single_faults(files):
    """Each JSON field dropped once, and given another type once, as whole uploads."""
    count = 0
    for name, data in files.items():
        prefix = found[0] if (found := _SCRIPT.match(data)) else b""
        try:
            document = json.loads(data[len(prefix) :])
        except ValueError:
            continue
        for path in field_paths(document):
            count += 1
            for replacement in (DROP, OTHER_TYPES[count % len(OTHER_TYPES)]):
                changed = json.dumps(with_field(document, path, replacement)).encode()
                yield path, {**files, name: prefix + changed}


@pytest.mark.slow
@pytest.mark.parametrize("name", CONVERTED)
def test_dropping_or_retyping_any_one_field_never_crashes(name):
    converted = refused = 0
    for path, files in single_faults(unpacked(case_files(name))):
        try:
            result = convert_case(name, files)
        except PamError:
            refused += 1
            continue
        converted += 1
        assert not [w for w in result.report.warnings if "unexpected shape" in w.message], path

    # Only a field that tells the format, or that holds the only text, may cost the whole upload.
    assert refused <= 2 * converted


def test_every_importer_version_has_a_case():
    used = {
        use.version for name in CONVERTED for use in convert_case(name).report.conversion.importers
    }

    assert used == {generation.version for info in importers() for generation in info.generations}
