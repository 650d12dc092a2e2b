"""Pins the output of each operation: a short transcript, and a digest of the report and each file.

After a change that is meant, run `./run test tests/snapshots --update-snapshots` and read the diff.
"""

from pathlib import Path
from typing import get_args

import msgspec
import pytest

from pam_core import api
from pam_core.errors import PamError
from pam_schemas.options import Destination, RenderTarget
from tests.snapshots.describing import (
    describe_export,
    describe_file,
    describe_problem,
    describe_report,
)
from tests.snapshots.inputs import MERGES, RENDERED, REPAIRS, SIGNING_KEY, signable
from tests.support.conversion import EXPECTED, as_inputs, case_files, unzipped
from tests.support.moving import as_input
from tests.support.operations import exported

pytestmark = pytest.mark.usefixtures("stopped_clock")
SNAPSHOTS = Path(__file__).with_name("expected")
# One case of each importer shows every field.
IN_FULL = {
    "ai-studio-no-extension",
    "chatgpt-citation-markers",
    "claude-blocks-and-memories",
    "claude-code-session",
    "codex-rollout",
    "copilot-whole-replies",
    "deepseek-fragments",
    "gemini-json-german-shared-turn",
    "grok-2025-iso-times",
    "librechat-nested-content",
    "memory-prompt-text",
    "mistral-le-chat",
    "open-webui-tree",
    "perplexity-official",
    "qwen-content-list",
}


@pytest.fixture
def check(request):
    def compare(name, text):
        path = SNAPSHOTS / f"{name}.txt"
        if request.config.getoption("update_snapshots"):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
        assert text == path.read_bytes().decode()

    return compare


def outcome(operation, inputs, folder, *, in_full=False, **options):
    out = folder / "out.zip"
    try:
        report = operation(*inputs, out=out, **options)
    except PamError as error:
        return describe_problem(msgspec.json.decode(msgspec.json.encode(error.problem())))
    text = describe_report(msgspec.json.decode(msgspec.json.encode(report)), in_full=in_full)
    files = unzipped(out.read_bytes())
    # The digests leave out the checksum, so it is checked here.
    assert api.validate(out).valid or not report.valid
    return text + "".join(describe_file(*file, in_full=in_full) for file in files.items())


def named_inputs(given):
    return [as_input(content, name) for name, content in given.items()]


@pytest.mark.parametrize("name", EXPECTED)
def test_convert(name, check, tmp_path):
    inputs, options = as_inputs(case_files(name)), EXPECTED[name].get("params", {})
    text = outcome(api.convert, inputs, tmp_path, in_full=name in IN_FULL, **options)
    check(f"convert/{name}", text)


@pytest.mark.parametrize("name", REPAIRS)
def test_repair(name, check, tmp_path):
    check(f"repair/{name}", outcome(api.repair, named_inputs(REPAIRS[name]()), tmp_path))


@pytest.mark.parametrize("name", MERGES)
def test_merge(name, check, tmp_path):
    given, options = MERGES[name]()
    check(f"merge/{name}", outcome(api.merge, named_inputs(given), tmp_path, **options))


@pytest.mark.parametrize("max_chars", [None, 420])
@pytest.mark.parametrize("target", get_args(RenderTarget))
def test_render(target, max_chars, check):
    rendering = api.render(as_input(RENDERED), target=target, max_chars=max_chars)
    counts = f"=== {rendering.included} included, {rendering.left_out} left out\n"
    check(f"render/{target}-{max_chars or 'whole'}", counts + rendering.text)


def test_sign(check, tmp_path):
    inputs = [as_input(signable())]
    check("sign/bundle", outcome(api.sign, inputs, tmp_path, in_full=True, key=SIGNING_KEY))


def test_filter(check, tmp_path):
    options = {"drop": ["moving"], "redact_words": ["loaf", "tea"]}
    check("filter/bundle", outcome(api.filter, [as_input(signable())], tmp_path, **options))


@pytest.mark.parametrize("to", get_args(Destination))
def test_export(to, check):
    data = exported([as_input(signable())], to)[1]
    files = unzipped(data) if data.startswith(b"PK") else {"result": data}
    check(f"export/{to}", "".join(describe_export(*file) for file in files.items()))
