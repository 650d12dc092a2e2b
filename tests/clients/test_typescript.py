"""Proves the OpenAPI document with a client that @hey-api/openapi-ts generates from it."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.calls import ROOT
from tests.support.contract import DOCUMENT_FILE

PROJECT = Path(__file__).parent / "typescript"


@pytest.mark.skipif(not shutil.which("npm"), reason="Node and npm are not installed")
def test_a_generated_client_goes_the_whole_way(deployment, tmp_path):
    project = shutil.copytree(PROJECT, tmp_path / "client")
    shutil.copy(DOCUMENT_FILE, project)

    def run(*command):
        result = subprocess.run(
            command, cwd=project, env=os.environ | deployment, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    run("npm", "ci", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund")
    run("npm", "run", "build")
    assert run("node", "dist/journey.js", ROOT / "examples") == "done\n"


def test_the_journey_uses_no_casts():
    source = (PROJECT / "journey.ts").read_text()
    assert re.findall(r"\bas\b|\bany\b|@ts-|[\w)\]]![^=]", source) == []


def test_the_lock_file_names_no_download_address():
    assert '"resolved"' not in (PROJECT / "package-lock.json").read_text()
