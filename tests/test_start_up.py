"""A command loads only what it uses, which is what makes it start quickly."""

import subprocess
import sys
from pathlib import Path

import pytest

from pam_core import api

EXAMPLES = Path(__file__).parents[1] / "examples"
PROGRAM = """\
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from pam_service.cli import main
main()
"""
# Libraries of the server, and those that only some inputs need.
NEVER = """asyncio boto3 chardet html_to_markdown httpx2 importlib.metadata jsonschema litestar mcp
openpyxl phonenumbers pydantic redis rich selectolax structlog xml.etree pam_core.spec.signing"""
NO_LIBRARY = "jsonschema_rs pam_core.sources pam_service.settings"
NO_IMPORT = "pam_core.importers pam_core.operations.convert"
NO_EXPORT = "pam_core.exporters markdown_it re2"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "unused"),
    [
        ("--version", NO_LIBRARY),
        ("--help", NO_LIBRARY),
        ("export --help", NO_LIBRARY),
        ("validate {examples}/memory-store.json", f"{NO_EXPORT} cryptography pam_core.bundles"),
        ("convert {examples}/chatgpt-export.json -o new.zip", NO_EXPORT),
        ("export b.zip --to jsonl -o chats.jsonl", f"{NO_IMPORT} markdown_it"),
        ("filter b.zip -o new.zip", f"{NO_IMPORT} {NO_EXPORT} pam_core.operations.merge"),
        ("merge b.zip b.zip -o new.zip", f"{NO_IMPORT} {NO_EXPORT}"),
    ],
)
def test_a_command_loads_nothing_that_it_does_not_use(command, unused, tmp_path):
    api.convert(EXAMPLES / "chatgpt-export.json", out=tmp_path / "b.zip")
    words = [word.format(examples=EXAMPLES) for word in command.split()]

    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, *words], cwd=tmp_path, capture_output=True, check=True
    )

    loaded = set(done.stderr.decode().split())
    assert "click" in loaded
    assert loaded & {*NEVER.split(), *unused.split()} == set()
