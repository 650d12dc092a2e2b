import os
import shutil
import subprocess
import sys

import pytest

from tests.support.calls import ROOT
from tests.support.conversion import unzipped

EXAMPLES = ROOT / "examples"


@pytest.fixture(
    params=[
        ("curl", "sh", "convert.sh"),
        ("node", "node", "convert.mjs"),
        (sys.executable, sys.executable, "convert.py"),
    ],
    ids=["curl", "node", "python"],
)
def convert(request, deployment):
    needed, program, script = request.param
    if not shutil.which(needed):
        pytest.skip(f"{needed} is not installed")

    def run(source, target):
        command = [program, EXAMPLES / "clients" / script, source, target]
        return subprocess.run(command, env=os.environ | deployment, capture_output=True, text=True)

    return run


def test_an_example_converts_an_export(convert, tmp_path):
    result = convert(EXAMPLES / "chatgpt-export.json", tmp_path / "bundle.zip")
    assert result.returncode == 0, result.stderr
    assert "memory-store.json" in unzipped((tmp_path / "bundle.zip").read_bytes())


def test_an_example_tells_why_it_failed(convert, tmp_path):
    result = convert(ROOT / "LICENSE", tmp_path / "bundle.zip")
    assert result.returncode == 1
    assert "export-unrecognised" in result.stderr
    assert list(tmp_path.iterdir()) == []
