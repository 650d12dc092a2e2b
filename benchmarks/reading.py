"""Reading and searching the bundles of a 100 MB and a 1 GB export."""

import json
import time
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles
from subprocess import DEVNULL, PIPE, Popen

from benchmarks.bench import Bench, header, megabytes, row
from benchmarks.caller import Caller
from benchmarks.inputs import chatgpt, documents
from benchmarks.measure import Action, seconds, timing
from tests.support.service import Service, pam_command

_REQUESTS = 200


def run(bench: Bench) -> None:
    exports = [bench.input(chatgpt.export, size) for size in (10**8, 10**9)]
    store, columns = bench.input(documents.store, 15).read_bytes(), []
    for export in exports:
        with bench.service() as service, Caller(service) as caller:
            columns.append(_measure(service, caller.run("convert", export)["links"]["self"], store))
        columns[-1]["`mcp` on the export, until it answers, and until its first hits"] = _mcp(
            export
        )
    header("Export", *map(megabytes, exports))
    for label in columns[0]:
        row(label, *(column[label] for column in columns))


def _measure(service: Service, job: str, store: bytes) -> dict[str, str]:
    client = service.client

    def validate() -> object:
        return client.post("/v1/validate", content=store).raise_for_status()

    def search(query: str, **options: str) -> object:
        return client.post(f"{job}/search", json={"query": query, **options}).raise_for_status()

    def get(path: str) -> object:
        return client.get(f"{job}/{path}").raise_for_status()

    figures = {
        "A 13 KB validation": _milliseconds(validate),
        "The first page": f"{seconds(lambda: get('conversations')):.1f} s",
    }
    entries = client.get(f"{job}/conversations?limit=1000").json()["conversations"]
    ids = cycle(entry["id"] for entry in entries)
    cursors = cycle(range(0, 1900, 100))
    figures["A page of 100"] = _milliseconds(lambda: get(f"conversations?cursor=c{next(cursors)}"))
    figures["One chat"] = _milliseconds(lambda: get(f"conversations/{next(ids)}"))

    words = [entry["title"].split()[:2] for entry in entries[:20]]
    with timing(validate) as waits:
        figures["The first search"] = f"{seconds(lambda: search(words[0][0])):.1f} s"
    typical, p99 = median(waits) * 1000, quantiles(waits, n=100, method="inclusive")[-1] * 1000
    figures["A validation meanwhile, and its p99"] = f"{typical:.1f} ms, {p99:.1f} ms"
    singles, pairs = cycle(pair[0] for pair in words), cycle(map(" ".join, words))
    figures["A search for one word"] = _milliseconds(lambda: search(next(singles)), 20)
    figures["For two"] = _milliseconds(lambda: search(next(pairs)), 20)
    figures["For a phrase"] = _milliseconds(lambda: search(f'"{next(pairs)}"'), 20)
    questions = (f"when did we talk about {pair}, and which example did you use?" for pair in pairs)
    figures["For a question"] = _milliseconds(lambda: search(next(questions), by="chat"), 20)
    sizes = sorted(reader.memory_info().rss / 2**20 for reader in service.readers())
    figures["Reader process, and the one that searches"] = ", ".join(f"{s:.0f} MiB" for s in sizes)
    return figures


def _mcp(export: Path) -> str:
    client = {"protocolVersion": "2025-06-18", "capabilities": {}}
    client["clientInfo"] = {"name": "benchmark", "version": "1"}
    search = {"name": "search", "arguments": {"query": "the"}}
    started, command = time.perf_counter(), pam_command("pam_service", "mcp", str(export))
    with Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL) as server:

        def send(**message: object) -> dict:
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            server.stdin.flush()
            return json.loads(server.stdout.readline())["result"] if "id" in message else {}

        send(id=0, method="initialize", params=client)
        ready = time.perf_counter() - started
        send(method="notifications/initialized")
        if send(id=1, method="tools/call", params=search).get("isError"):
            raise RuntimeError("The MCP server's search fails")
        return f"{ready:.1f} s, {time.perf_counter() - started:.1f} s"


def _milliseconds(request: Action, times: int = _REQUESTS) -> str:
    return f"{median(seconds(request) for _ in range(times)) * 1000:.1f} ms"
