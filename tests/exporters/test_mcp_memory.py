"""The graph for MCP's reference memory server, as that server reads it."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.conversion import convert
from tests.support.moving import as_input, memory, relation, store
from tests.support.operations import exported

PROJECT = Path(__file__).with_name("memory_server")
LONG = "Rows on the fjord. " * 9
MEMORIES = store(
    memory("tea", "Likes tea.", type="preference"),
    memory("same", "Likes\ntea.", type="custom", custom_type="habit"),
    memory("clash", "Likes tea. (2)"),
    memory("user", "default_user"),
    memory("row", LONG + "In summer.\u2028"),
    memory("row-2", LONG + "日本語 😀", summary=" "),
    memory("home", 'Lives in "Bergen".', summary="Home"),
    memory("old", "Lived in Oslo.", status="retracted"),
    relations=[relation("r1", "row", "home", "supports"), relation("r2", "home", "old")],
)
CONTENTS = [each["content"] for each in MEMORIES["memories"][:-1]]


def test_names_differ_and_every_relation_joins_two_of_them():
    report, data = exported([as_input(MEMORIES)], "mcp-memory")

    lines = list(map(json.loads, data.decode().splitlines()))
    names = [line["name"] for line in lines if line["type"] == "entity"]
    ends = {line[end] for line in lines if line["type"] == "relation" for end in ("from", "to")}
    assert len(set(names)) == len(names) == len(CONTENTS) + 1
    assert ends == set(names)
    assert (report.export.written["relations"], report.export.skipped["relations"]) == (1, 1)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("npm"), reason="Node and npm are not installed")
def test_the_real_server_reads_searches_and_rewrites_the_graph(tmp_path):
    project = shutil.copytree(PROJECT, tmp_path / "server")
    install = ["npm", "ci", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"]
    subprocess.run(install, cwd=project, check=True, capture_output=True)
    (tmp_path / "memory.jsonl").write_bytes(exported([as_input(MEMORIES)], "mcp-memory")[1])
    with subprocess.Popen(
        ["node", project / "node_modules/.bin/mcp-server-memory"],
        env=os.environ | {"MEMORY_FILE_PATH": str(tmp_path / "memory.jsonl")},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as server:

        def ask(method, **params):
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            server.stdin.write(json.dumps(request).encode() + b"\n")
            server.stdin.flush()
            return json.loads(server.stdout.readline())["result"]

        client = {"name": "test", "version": "1"}
        ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        graph, found = (
            json.loads(ask("tools/call", name=name, arguments=given)["content"][0]["text"])
            for name, given in (("read_graph", {}), ("search_nodes", {"query": "bergen"}))
        )
        sister = {"name": "Odile", "entityType": "person", "observations": ["Is a vet"]}
        link = {"from": "Odile", "to": "default_user", "relationType": "is_sister_of"}
        ask("tools/call", name="create_entities", arguments={"entities": [sister]})
        ask("tools/call", name="create_relations", arguments={"relations": [link]})

    # The two ways of writing "Likes tea." are one memory to a conversion.
    expected = [CONTENTS[0], *(content.strip() for content in CONTENTS[2:])]
    assert list(convert({"a.json": graph}).memories) == expected
    rewritten = convert({"memory.jsonl": (tmp_path / "memory.jsonl").read_bytes()})
    assert list(rewritten.memories) == [*expected, "Odile: Is a vet", "Odile is sister of the user"]
    assert [entity["observations"][0] for entity in graph["entities"][1:]] == CONTENTS
    assert [each["to"] for each in graph["relations"] if each["relationType"] == "supports"] == [
        "Home"
    ]
    assert [entity["name"] for entity in found["entities"]] == ["Home"]


def test_the_lock_file_names_no_download_address():
    assert '"resolved"' not in (PROJECT / "package-lock.json").read_text()
