"""Many small validations: how many a second, and how quick while conversions run."""

import shutil
import sys
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from benchmarks.bench import Bench, header, row
from benchmarks.caller import Caller
from benchmarks.inputs import chatgpt, documents
from benchmarks.measure import load, repeating
from tests.support.service import Process, accepts_connections, free_port


def run(bench: Bench) -> None:
    if not shutil.which("wrk"):
        print("Small requests are left out: wrk is not installed.", file=sys.stderr)
        return
    store, export = bench.input(documents.store, 15), bench.input(chatgpt.export, 10**8)
    port = free_port()
    uvicorn = [sys.executable, "-m", "uvicorn", "benchmarks.peers.handlers:app", "--port", port]
    options = ["--no-access-log", "--app-dir", Path(__file__).parents[1]]
    with ExitStack() as stack:
        service = stack.enter_context(bench.service())
        peer = stack.enter_context(Process(bench.folder / "peer", uvicorn + options))
        peer.wait_until(lambda: accepts_connections(port))
        ours = f"{service.url}/v1/validate"
        urls = {
            "Ours": ours,
            "The SDK behind a bare Litestar handler": f"http://127.0.0.1:{port}/sdk",
            "An empty Litestar handler": f"http://127.0.0.1:{port}/empty",
        }
        if programs := bench.checkouts().get("baseline "):
            baseline = stack.enter_context(bench.service(programs))
            urls["The baseline"] = f"{baseline.url}/v1/validate"
        rounds = [
            {name: load(url, store, 32) for name, url in urls.items()} for _ in range(bench.runs)
        ]
        size = f"{store.stat().st_size / 1000:.0f} KB store"
        header(f"{size}, 32 connections", "Requests/s", "p99", "Ours against it")
        our_rate = median(results["Ours"][0] for results in rounds)
        for name in urls:
            rate, p99 = map(median, zip(*(results[name] for results in rounds), strict=True))
            row(name, f"{rate:,.0f}", f"{p99:.0f} ms", f"{our_rate / rate:.2f}x")

        def convert() -> None:
            with Caller(service) as caller:
                caller.run("convert", export)
                caller.erase()

        header(f"{size}, while two clients upload and convert", "Requests/s", "p99")
        with repeating(convert), repeating(convert):
            for connections in (1, 8, 32):
                rate, p99 = load(ours, store, connections)
                row(f"{connections} connection(s)", f"{rate:,.0f}", f"{p99:.0f} ms")
