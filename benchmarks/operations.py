"""Times each operation by command and over HTTP, in turn with its peers and another checkout."""

import json
import shutil
import subprocess
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from benchmarks.bench import OUR_PROGRAMS, Bench, header, megabytes, row
from benchmarks.caller import Caller, use_page
from benchmarks.measure import Peak, cpu_seconds, descendants, seconds, watching_memory
from benchmarks.works import HEADLINE, INPUTS, WORKS, Work
from pam_schemas.official import schema_bytes

MOST_MIB = 200


class Runner(NamedTuple):
    """One way to do some work. `run` takes the path at which to put the result."""

    run: Callable[[Path], object]
    processes: Callable[[], list[psutil.Process]] | None = None
    tidy: Callable[[], None] = lambda: None


def run_headline(bench: Bench) -> None:
    _run(bench, HEADLINE, bench.via or ("command",))


def run_all(bench: Bench) -> None:
    _run(bench, [(name, size) for name in WORKS for size in bench.sizes or ("small", "large")])


def run_huge(bench: Bench) -> None:
    peaks = _run(bench, [("convert-chatgpt", "huge"), ("convert-chatgpt-pictures", "huge")])
    if any(max(peak.total - peak.idle, peak.largest) >= MOST_MIB for peak in peaks):
        raise RuntimeError(f"A conversion took {MOST_MIB} MiB or more")


def _run(bench: Bench, rows: list[tuple[str, str]], via: tuple[str, ...] = ()) -> list[Peak]:
    """Print the rows that `--only` lets through, and give this checkout's peaks of memory."""
    via, peaks = via or bench.via or ("command", "http"), []
    header("Work", "Input", "Run by", "Time", "CPU", "Memory", "Times as fast as")
    with ExitStack() as stack:
        checkouts = {
            k: _Checkout(bench, folder, via, stack) for k, folder in bench.checkouts().items()
        }
        for name, size in rows:
            if not bench.wants(name):
                continue
            work, runners = WORKS[name], {}
            for prefix, checkout in checkouts.items():
                runners |= {prefix + way: runner for way, runner in checkout.runners(work, size)}
            if runners:
                source = checkouts[""].input(work.inputs[0], size)
                if size != "huge":  # The peers would hold many gigabytes.
                    runners |= _peers(bench, work, source)
                peaks += _compare(bench, [f"`{name}`", megabytes(source)], runners, work.peers)
    return peaks


def _compare(
    bench: Bench, title: list[str], runners: dict[str, Runner], peers: tuple[str, ...]
) -> list[Peak]:
    peaks = {}
    for name, runner in runners.items():  # Watching takes time, so this run only warms up.
        others = set(descendants())
        started = partial(lambda others: [p for p in descendants() if p not in others], others)
        try:
            with watching_memory(runner.processes or started) as peak:
                _time(bench, runner)
            peaks[name] = peak
        except RuntimeError as error:
            if name in ("command", "http"):
                raise
            row(*title, name, f"fails: {' '.join(str(error).split())[-100:]}", "", "", "")
    rounds = [{name: _time(bench, runners[name]) for name in peaks} for _ in range(bench.runs)]
    clock, cpu = ({n: median(each[n][i] for each in rounds) for n in peaks} for i in (0, 1))
    for name, peak in peaks.items():
        rivals = [*peers, f"baseline {name}"] if name in ("command", "http") else []
        ratios = (
            f"{rival}: {clock[rival] / clock[name]:.2f}" for rival in rivals if rival in peaks
        )
        memory = f"{peak.total:.0f} MiB" + (f", from {peak.idle:.0f} idle" if peak.idle else "")
        row(*title, name, f"{clock[name]:.3f} s", f"{cpu[name]:.2f} s", memory, ", ".join(ratios))
    return [peak for name, peak in peaks.items() if name in ("command", "http")]


def _time(bench: Bench, runner: Runner) -> tuple[float, float]:
    with bench.scratch() as scratch:
        before = cpu_seconds()
        figures = seconds(lambda: runner.run(scratch / "out")), cpu_seconds() - before
    runner.tidy()
    return figures


def _command(*words: object, status: int = 0) -> None:
    ended = subprocess.run([*map(str, words)], stdin=subprocess.DEVNULL, capture_output=True)
    if ended.returncode != status:
        raise RuntimeError(f"{words} failed: {(ended.stdout + ended.stderr)[-500:]!r}")


class _Checkout:
    """A version of the product. It works on bundles that it has converted itself."""

    def __init__(
        self, bench: Bench, programs: Path, via: tuple[str, ...], stack: ExitStack
    ) -> None:
        self._bench, self._program, self._via = bench, programs / "pam-service", via
        self._folder = stack.enter_context(bench.scratch())
        if "http" in via:
            self._service = stack.enter_context(bench.service(programs))
            self._caller = stack.enter_context(Caller(self._service))

    def input(self, name: str, size: str) -> Path:
        if name in INPUTS:
            make, small, large = INPUTS[name]
            count = {"small": small, "large": large, "huge": 10 * large}[size]
            return self._bench.exports.get(name) or self._bench.input(make, count)
        path = self._folder / f"{size}-{name}.{'zip' if name == 'bundle' else 'txt'}"
        if name == "bundle" and not path.exists():
            _command(self._program, "convert", self.input("chatgpt", size), "-o", path)
        if name == "answer":
            path.write_text("\n".join(map(json.dumps, _proposals(self.input("bundle", size)))))
        return path

    def runners(self, work: Work, size: str) -> Iterator[tuple[str, Runner]]:
        paths = [self.input(name, size) for name in work.inputs]
        valid = work[:2] != ("validate", ("wrong-store",))
        if "command" in self._via and work.operation != "page":
            yield "command", Runner(partial(self._by_command, work, paths, valid))
        if "http" in self._via:
            base = self._folder / "folder"
            files = [Path(shutil.make_archive(base, "zip", p)) if p.is_dir() else p for p in paths]
            run = partial(self._over_http, work, files, valid)
            yield "http", Runner(run, self._service.family, self._caller.erase)

    def _by_command(self, work: Work, paths: list[Path], valid: bool, out: Path) -> None:
        words: list[object] = [work.operation, *paths]
        for name, value in work.options.items():
            words += [f"--{name}", ",".join(value) if isinstance(value, list) else value]
        if work.operation not in ("validate", "render", "search"):
            words += ["-o", out if work.operation == "export" else out.with_suffix(".zip")]
        _command(self._program, *words, status=0 if valid else 1)

    def _over_http(self, work: Work, paths: list[Path], valid: bool, out: Path) -> None:
        caller = self._caller
        if work.operation == "page":
            use_page(caller, *paths, out, **work.options)
        elif work.operation == "search":
            caller.post(
                caller.run("filter", *paths)["links"]["self"] + "/search", json=work.options
            )
        elif job := caller.run(work.operation, *paths, **work.options):
            if caller.report(job)["valid"] != valid:
                raise RuntimeError(f"{work} counts {caller.report(job)['counts']}")
            if "links" in job:
                caller.download(job, out)


def _proposals(bundle: Path) -> Iterator[dict[str, str]]:
    """Propose a memory for each of 300 chats, quoting the start of its first prompt."""
    with zipfile.ZipFile(bundle) as archive:
        names = [name for name in archive.namelist() if name.startswith("conversations/")]
        for n, name in enumerate(names[:300]):
            prompts = (m for m in json.loads(archive.read(name))["messages"] if m["role"] == "user")
            words = next(prompts, {}).get("content", {}).get("text", "").split()[:12]
            yield {"type": "fact", "content": f"Asked question {n}.", "quote": " ".join(words)}


def _peers(bench: Bench, work: Work, source: Path) -> dict[str, Runner]:
    sdk, ajv = OUR_PROGRAMS / "pam", bench.folder / "ajv"
    notes = ["--outputs", "markdown", "--no-interactive", "--quiet", "--input", source, "--output"]
    runs = {
        "pam validate": lambda _: _command(sdk, "validate", source),
        "pam convert": partial(_command, sdk, "convert", source, "-o"),
    }
    if bench.convoviz:
        runs["convoviz"] = partial(_command, bench.convoviz, *notes)
    if "ajv" in work.peers and shutil.which("npm"):
        shutil.copytree(Path(__file__).with_name("peers"), ajv, dirs_exist_ok=True)
        _command("npm", "install", "--silent", "--no-audit", "--prefix", ajv)
        (ajv / "schema.json").write_bytes(schema_bytes("memory-store"))
        runs["ajv"] = lambda _: _command("node", ajv / "ajv.mjs", ajv / "schema.json", source)
    return {name: Runner(runs[name]) for name in work.peers if name in runs}
