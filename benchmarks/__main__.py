"""Runs the benchmarks, and prints medians and ratios as Markdown tables."""

import os
import platform
from pathlib import Path
from typing import Any

import click

from benchmarks import (
    costly,
    inference,
    operations,
    reading,
    redaction,
    second_uses,
    small_requests,
)
from benchmarks.bench import Bench

SCENARIOS = {
    "headline": operations.run_headline,
    "operations": operations.run_all,
    "huge": operations.run_huge,
    "small": small_requests.run,
    "read": reading.run,
    "second-uses": second_uses.run,
    "costly": costly.run,
    "inference": inference.run,
    "redaction": redaction.run,
}
_EXISTING = click.Path(exists=True, resolve_path=True, path_type=Path)


@click.command()
@click.argument("scenarios", nargs=-1, type=click.Choice(list(SCENARIOS)))
@click.option("--runs", default=3, show_default=True, help="Timed runs behind each median.")
@click.option("--only", multiple=True, metavar="ROW", help="Run this row; * matches any text.")
@click.option("--size", "sizes", multiple=True, type=click.Choice(["small", "large", "huge"]))
@click.option("--via", multiple=True, type=click.Choice(["command", "http"]))
@click.option("--baseline", type=_EXISTING, help="Another checkout, with its .venv, to time too.")
@click.option("--convoviz", type=_EXISTING, help="The convoviz program, a peer for notes.")
@click.option("--chatgpt", type=_EXISTING, help="Your export, in place of the generated one.")
@click.option("--claude", type=_EXISTING, help="The same for Claude.")
@click.option("--claude-code", type=_EXISTING, help="The same for a folder of Claude Code's logs.")
@click.option(
    "--folder",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=Path(__file__).parents[1] / ".benchmarks",
    help="Where inputs are made and kept. `huge` needs 30 GB there.  [default: .benchmarks]",
)
def main(scenarios: tuple[str, ...], **options: Any) -> None:
    """Run the named scenarios, or all of them."""
    names = ("chatgpt", "claude", "claude-code")
    bench = Bench(exports={name: options.pop(name.replace("-", "_")) for name in names}, **options)
    bench.folder.mkdir(parents=True, exist_ok=True)
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, medians of {bench.runs}")
    for name in scenarios or SCENARIOS:
        SCENARIOS[name](bench)


if __name__ == "__main__":
    main()
