"""Work that builds on earlier results, at two sizes: its cost, and how long another caller waits.

Each case prepares its jobs, and gives the action to measure.
"""

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks.bench import Bench, header, row
from benchmarks.caller import Caller
from benchmarks.costly import SETTINGS
from benchmarks.inputs import smallest
from benchmarks.inputs.prose import Prose
from benchmarks.measure import Action, cpu_seconds, timing, watching_memory

Save = Callable[[bytes], Path]


def _read_many_bundles(caller: Caller, save: Save, count: int) -> Action:
    store = _store([f"Fact {n} " * 100 for n in range(1000)])
    jobs = [caller.run("filter", save(store)) for _ in range(count)]
    for job in jobs:
        caller.listed(job, "memories")

    def read_all() -> None:
        urls = (f"{job['links']['self']}/memories?limit=1000" for job in jobs for _ in range(4))
        with ThreadPoolExecutor(32) as threads:
            list(threads.map(lambda url: [caller.get(url).is_success for _ in range(50)], urls))

    return read_all


def _extract_after_dropping(caller: Caller, save: Save, count: int) -> Action:
    chats, answer = _chats_and_answer(save, count, "Said thing {}.")
    job = caller.run("extract", chats, answer)
    fifth = [memory["id"] for memory in caller.listed(job, "memories")[::5]]
    job = caller.run("filter", input=[job["id"]], drop=fifth)
    return partial(caller.run, "extract", answer, input=[job["id"]])


def _extract_many_quotes(caller: Caller, save: Save, count: int) -> Action:
    return partial(caller.run, "extract", *_chats_and_answer(save, count, "Talks a lot."))


def _drop_large_memories(caller: Caller, save: Save, count: int) -> Action:
    prose = Prose()
    store = _store([prose.text(9000, 9000) for _ in range(2 * count)])
    return partial(caller.run, "filter", save(store), drop=[f"m{n}" for n in range(count)])


def _merge_redacted_with_originals(caller: Caller, save: Save, count: int) -> Action:
    lines = (
        f"- Asked ada@mail.example to pay bill {n:06} to bo@mail.example" for n in range(count)
    )
    pasted, writer = save("\n".join(lines).encode()), {"text_provider": "other"}
    job = caller.run("filter", pasted, redact=["emails"], **writer)
    return partial(caller.run, "merge", pasted, input=[job["id"]], **writer)


CASES = {
    "read-many-bundles": (_read_many_bundles, 8),
    "extract-after-dropping": (_extract_after_dropping, 600),
    "drop-large-memories": (_drop_large_memories, 120),
    "merge-redacted-with-originals": (_merge_redacted_with_originals, 1000),
    "extract-many-quotes": (_extract_many_quotes, 2000),
}


def _store(contents: list[str]) -> bytes:
    memories = (
        smallest.memory(" ".join(text.lower().split()), id=f"m{n}")
        for n, text in enumerate(contents)
    )
    return smallest.store(*memories)


def _chats_and_answer(save: Save, count: int, content: str) -> tuple[Path, Path]:
    prose = Prose()
    quotes = [f"Note {n} says: {prose.text(3, 30)}" for n in range(count)]
    said = [
        {"sender": "human", "text": f"{prose.text(40, 40)} {quote}", "created_at": smallest.TIME}
        for quote in quotes
    ]
    head = {"name": "Notes", "created_at": smallest.TIME}
    chats = [{"uuid": f"c{n}", **head, "chat_messages": [m]} for n, m in enumerate(said)]
    lines = (
        {"type": "fact", "content": content.format(n), "quote": q} for n, q in enumerate(quotes)
    )
    return save(smallest.encode(chats)), save("\n".join(map(json.dumps, lines)).encode())


def run(bench: Bench) -> None:
    header("Case", "Count", "CPU", "Growth", "Memory", "Another's longest wait")
    for name, (prefix, programs) in product(filter(bench.wants, CASES), bench.checkouts().items()):
        (prepare, count), cpu = CASES[name], []
        for size in (count, 10 * count):
            try:
                used, *cells = _measure(bench, programs, prepare, size)
            except RuntimeError as error:
                row(f"{prefix}`{name}`", size, f"fails: {str(error)[:200]}", "", "", "")
                break
            cpu.append(used)
            row(f"{prefix}`{name}`", size, f"{used:.2f} s", f"{used / cpu[0]:.1f}x", *cells)


def _measure(
    bench: Bench, programs: Path, prepare: Callable[..., Action], size: int
) -> tuple[float, str, str]:
    with (
        bench.service(programs, **SETTINGS) as service,
        Caller(service, "192.0.2.1") as caller,
        Caller(service) as other,
    ):

        def save(data: bytes) -> Path:
            path = service.folder / f"{hash(data)}.txt"
            path.write_bytes(data)
            return path

        def convert_and_read() -> None:
            other.listed(other.run("convert", save(smallest.chatgpt("hi"))), "conversations")
            other.erase()

        action, before = prepare(caller, save, size), cpu_seconds()
        with watching_memory(service.family) as peak:
            action()
        used = cpu_seconds() - before
        with timing(convert_and_read) as waits:  # A second run keeps this out of the figures above.
            action()
    memory = f"{peak.total - peak.idle:.0f} MiB above idle"
    return used, memory, f"{max(waits):.2f} s, against {waits[0]:.2f} s alone"
