"""How true the text for the next assistant is, after a first move and two monthly updates.

`labelled_history/` holds a made-up history, its labels, a model's answer to each of our requests,
what each memory states (`judged.json`) and which memories are repeats. Models wrote them all.
If an answer is missing, its request is left in the benchmark's folder.
"""

import json
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zipfile import ZipFile

import time_machine

from benchmarks.bench import Bench, header, row
from benchmarks.labelled_history.build import ROUNDS, build
from pam_core import api
from pam_core.editing.life import is_current

FOLDER = Path(__file__).parent / "labelled_history"


def run(bench: Bench) -> None:
    rounds = list(_memories_after_each_round(bench))
    labels, judged, repeats = (
        json.loads((FOLDER / f"{name}.json").read_text("utf-8"))
        for name in ("labels", "judged", "repeats")
    )
    header("Round", "Lines", "False", "Repeats", "True facts", "Retired", "With a true detail")
    for name, current, retired in rounds:
        truth = {fact["id"]: fact["rounds"][name] for fact in labels["facts"]}
        true = {fact for fact in truth if truth[fact] == "true"}
        # Any other label stands for a true detail that has no id.
        wrong = {fact for fact in truth if truth[fact] == "false"} | {f"false in {name}"}
        wrong |= {each["id"] for each in labels["decoys"] + labels["orders"]}
        said = {label for content in current for label in judged[content]}
        false = sum(not wrong.isdisjoint(judged[content]) for content in current)
        repeated = len(set(repeats[name]).intersection(current))
        known = said | {f"false in {other}" for other in ROUNDS}
        lost = sum(wrong.isdisjoint(judged[c]) and not known.issuperset(judged[c]) for c in retired)
        present = f"{len(true & said)} of {len(true)}"
        row(name, len(current), false, repeated, present, len(retired), lost)


def _memories_after_each_round(bench: Bench) -> Iterator[tuple[str, list[str], list[str]]]:
    with bench.scratch() as folder:
        build(folder)
        mine, since = folder / "mine.zip", None
        for name, day in ROUNDS.items():
            with time_machine.travel(
                datetime.fromisoformat(day).replace(tzinfo=UTC) + timedelta(1)
            ):
                exports = sorted((folder / name).iterdir()) + [mine] * mine.exists()
                api.merge(*exports, out=mine, text_provider="chatgpt")
                days = _ask(bench, mine, f"{name}-digest", to="digest", since=since)
                _ask(bench, mine, f"{name}-cleanup", to="cleanup")
                since = min(days.values())
                with ZipFile(mine) as bundle:
                    memories = json.loads(bundle.read("memory-store.json"))["memories"]
                current = [each["content"] for each in memories if is_current(each)]
            yield name, current, [m["content"] for m in memories if m["content"] not in current]


def _ask(bench: Bench, mine: Path, name: str, **options: object) -> dict[str, str]:
    """Put the stored answer to a request through `extract`, and give its `next_since`."""
    api.export(mine, out=(parts := mine.with_name(name)), **options)
    if not (answer := FOLDER / "answers" / f"{name}.txt").exists():
        raise RuntimeError(f"Have a model answer {parts.replace(bench.folder / name)} in {answer}")
    return api.extract(mine, answer, out=mine).extraction.next_since
