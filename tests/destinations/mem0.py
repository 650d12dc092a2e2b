"""Has the real mem0 library take our `memory-list`, and converts what it gives back."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.calls import ROOT
from tests.support.conversion import CONVERTED, EXPECTED, case_files, convert
from tests.support.moving import as_input, store
from tests.support.operations import exported

REQUIREMENT = "mem0ai==2.2.1"
# No model is asked: `infer=False` needs none, and the embedder is mem0's own stand-in.
OPENING = """
import json
from pathlib import Path
from mem0 import Memory
from mem0.embeddings.mock import MockEmbeddings
vectors = {"provider": "qdrant", "config": {"path": "qdrant", "embedding_model_dims": 10}}
memory = Memory.from_config({"vector_store": vectors, "history_db_path": "history.db"})
memory.embedding_model = MockEmbeddings()
"""
OFFLINE = {"MEM0_TELEMETRY": "False", "OPENAI_API_KEY": "unused", "HF_HUB_OFFLINE": "1"}


def check(folder: Path) -> None:
    """Runs the code that the manual shows, on the memories of every conversion case."""
    given = {
        memory["id"]: {k: v for k, v in memory.items() if k != "metadata"}
        | {"provenance": {"platform": "other"}}
        for name in CONVERTED
        for memory in convert(case_files(name), **EXPECTED[name].get("params", {})).store[
            "memories"
        ]
        if memory["status"] == "active"
    }
    manual = (ROOT / "docs/memory-lists.md").read_text(encoding="utf-8")
    script = OPENING + re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1]
    with tempfile.TemporaryDirectory() as home:
        listed = exported([as_input(store(*given.values()))], "memory-list")[1]
        Path(home, "memories.json").write_bytes(listed)
        env = {"PATH": os.defpath, "HOME": home, **OFFLINE}
        subprocess.run([_installed(folder), "-c", script], cwd=home, env=env, check=True)
        back = convert({"mem0.json": Path(home, "mem0.json").read_bytes()}).store["memories"]
    assert _essence(back) == _essence(given.values()), "Memories changed on their way through mem0."
    print(f"{REQUIREMENT}: {len(back)} memories came back unchanged")


def _essence(memories):
    fields = ("content", "type", "tags", "summary")
    return {m["id"]: [m["temporal"]["created_at"], *map(m.get, fields)] for m in memories}


def _installed(folder):
    venv = folder / "mem0-venv"
    python, stamp = venv / "bin" / "python", venv / "installed"
    if not (stamp.exists() and stamp.read_text() == REQUIREMENT):
        subprocess.run([sys.executable, "-m", "venv", "--clear", venv], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", REQUIREMENT], check=True)
        stamp.write_text(REQUIREMENT)
    return python
