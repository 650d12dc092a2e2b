"""Many small validations: how many a second, and how quick while conversions run."""

import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from benchmarks.bench import Bench, header, row, timed
from benchmarks.inputs import chatgpt, documents
from benchmarks.measure import load
from tests.support.service import Process, accepts_connections, free_port

_CONVERTING_CLIENTS = 2


def run(bench: Bench) -> None:
    if not shutil.which("wrk"):
        print("Small requests are left out: wrk is not installed.", file=sys.stderr)
        return
    store, export = bench.input(documents.store, 15), bench.input(chatgpt.export, 2000)
    port = free_port()
    uvicorn = [sys.executable, "-m", "uvicorn", "benchmarks.peers.handlers:app", "--port", port]
    options = ["--no-access-log", "--app-dir", Path(__file__).parents[1]]
    with bench.service() as service, Process(bench.folder / "peer", uvicorn + options) as peer:
        peer.wait_until(lambda: accepts_connections(port))
        ours = f"{service.url}/v1/validate"
        urls = {
            "Ours": ours,
            "The SDK behind a bare Litestar handler": f"http://127.0.0.1:{port}/sdk",
            "An empty Litestar handler": f"http://127.0.0.1:{port}/empty",
        }
        rounds = [
            {name: load(url, store, 32) for name, url in urls.items()} for _ in range(bench.runs)
        ]
        size = f"{store.stat().st_size / 1000:.0f} KB store"
        header(f"{size}, 32 connections", "Requests/s", "p99", "Ours against it")
        our_rate = median(results["Ours"][0] for results in rounds)
        for name in urls:
            rate, p99 = map(median, zip(*(results[name] for results in rounds), strict=True))
            row(name, f"{rate:,.0f}", f"{p99:.0f} ms", f"{our_rate / rate:.2f}x")

        done = threading.Event()

        def keep_converting() -> None:
            while not done.is_set():
                timed(service, "convert", export)

        header(f"{size}, while two clients upload and convert", "Requests/s", "p99")
        with ThreadPoolExecutor() as pool:
            clients = [pool.submit(keep_converting) for _ in range(_CONVERTING_CLIENTS)]
            try:
                for connections in (1, 8, 32):
                    rate, p99 = load(ours, store, connections)
                    row(f"{connections} connection(s)", f"{rate:,.0f}", f"{p99:.0f} ms")
            finally:
                done.set()
            for client in clients:
                client.result()
