"""The manual's commands work as they are written, and its links lead somewhere.

Each page's blocks run in order, in a folder that holds only `run` and the examples. A `console`
block also shows what its commands print, up to the suggested next steps. A last line of "…" stands
for any further output.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.support.calls import ROOT
from tests.support.conversion import unzipped
from tests.support.service import pam_command, running_service

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
WALKTHROUGH = ROOT / "docs/walkthrough.md"
ADDRESS = "http://127.0.0.1:8000"
_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
_COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def examples_in(page):
    """Give the blocks that use the example files, or a file that such a block wrote."""
    known = {"examples/"}
    for language, code in _BLOCK.findall(page.read_text(encoding="utf-8")):
        if language in {"console", "sh", "python"} and any(name in code for name in known):
            known.update(re.findall(r" -o (\S+)", code))
            yield language, code


def follow(page, folder, url=None):
    shutil.copytree(ROOT / "examples", folder / "examples")
    program = shlex.join(map(str, pam_command("pam_service")))
    (folder / "run").write_text(f'#!/bin/sh\nexec {program} "$@"\n')
    (folder / "run").chmod(0o700)
    # curl's exit code does not tell of an error's status.
    (folder / ".curlrc").write_text('write-out = "%{stderr}status %{http_code}\\n"\n')
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PAM_")}
    variables |= {"CURL_HOME": str(folder), "no_proxy": "127.0.0.1", "PYTHONUTF8": "1"}

    def run(program, code):
        assert url or ADDRESS not in code
        command = [*program, "-c", code.replace(ADDRESS, url or "")]
        return subprocess.run(
            command, cwd=folder, env=variables, capture_output=True, encoding="utf-8"
        )

    for language, code in examples_in(page):
        if language == "console":
            for command, shown in _COMMAND.findall(code):
                check_output(run(["bash"], command), shown)
        else:
            ended = run(["bash", "-eo", "pipefail"] if language == "sh" else [sys.executable], code)
            assert ended.returncode == 0, code + ended.stdout + ended.stderr
            statuses = re.findall(r"status (\d+)$", ended.stderr, re.MULTILINE)
            assert statuses == ["200"] * code.count("curl "), code + ended.stdout


def check_output(ended, shown):
    printed = ended.stdout.partition("\n\nTo ")[0].strip()
    if shown.endswith("…\n"):
        shown = shown.removesuffix("…\n")
        printed = printed[: len(shown)]
    assert printed.strip() == shown.strip(), ended.args[-1] + ended.stderr
    assert ended.returncode == (1 if shown.startswith("Invalid") else 0)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with running_service(tmp_path_factory.mktemp("service"), PAM_CONVERSION_WORKERS=1) as service:
        yield service


@pytest.mark.slow
def test_the_walkthrough_goes_as_it_says(tmp_path):
    follow(WALKTHROUGH, tmp_path)

    bundles = [unzipped((tmp_path / name).read_bytes()) for name in ("mine.zip", "notes.zip")]
    may, june = ((tmp_path / f"digest-{m}/digest-001.txt").read_bytes() for m in ("may", "june"))
    written = b"".join([may, june, *(file for bundle in bundles for file in bundle.values())])
    assert re.findall(rb"(?i)peeters|ada@example|sleeping|waking", written) == []
    assert b"Which herbs will cope?" in may
    assert b"Which herbs will cope?" not in june
    assert b"I moved to Porto" in june


@pytest.mark.integration
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page != WALKTHROUGH and any(examples_in(page))],
    ids=lambda page: page.name,
)
def test_a_pages_examples_work(page, tmp_path, service):
    for program in ("curl", "jq", "openssl"):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    follow(page, tmp_path, service.url)


def prose_of(page):
    return _BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose_of(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    assert broken == []
