"""How often search puts the right chats first, for questions that are asked as they are written.

The English questions are those of LoCoMo (Maharana and others, 2024; snap-research/locomo on
GitHub; CC BY-NC 4.0), which is not part of this project. The others are model-labelled.
"""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import click

from benchmarks.bench import header, row
from pam_core.browsing.listing import Listing
from pam_core.browsing.search import Search
from pam_core.bundles.bundle import Bundle
from pam_core.bundles.reader import open_bundles
from pam_core.sources import open_source
from pam_schemas.options import SearchRequest
from tests.support.moving import as_input, bundle, conversation, message, store

# The ranking's constants were chosen on these conversations alone.
_TUNING = {"conv-26", "conv-30", "conv-41", "conv-42", "conv-43"}
_LABELLED = {"Portuguese": "pt.txt", "Chinese": "zh.txt"}
_DEPTHS = (1, 5, 10)


class History(NamedTuple):
    chats: list[dict]
    # Each question, with the ids of the chats that answer it.
    questions: list[tuple[str, set[str]]]


@click.command()
@click.argument("locomo", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--held-out", is_flag=True, help="Also ask about the other five conversations.")
def main(locomo: Path | None, held_out: bool) -> None:
    """Print the share of the right chats among the first hits. LOCOMO is locomo10.json."""
    samples = json.loads(locomo.read_text("utf-8")) if locomo else []
    header("Questions", "How many", *(f"First {depth}" for depth in _DEPTHS))
    _print("LoCoMo, for tuning", (_of_locomo(s) for s in samples if s["sample_id"] in _TUNING))
    others = (sample for sample in samples if held_out and sample["sample_id"] not in _TUNING)
    _print("LoCoMo, held out", map(_of_locomo, others))
    for language, name in _LABELLED.items():
        _print(language, [_of_lines(Path(__file__).with_name("labelled_questions") / name)])


def _print(label: str, histories: Iterable[History]) -> None:
    if recalls := [recall for history in histories for recall in _recalls(history)]:
        shares = (f"{mean(column):.1%}" for column in zip(*recalls, strict=True))
        row(label, f"{len(recalls):,}", *shares)


def _recalls(history: History) -> Iterator[list[float]]:
    with open_source([as_input(bundle(store(), *history.chats))]) as source:
        index = Search(Listing(Bundle.read(open_bundles(source).bundles[0])))
        for question, right in history.questions:
            hits = index.search(SearchRequest(query=question, by="chat", limit=max(_DEPTHS))).hits
            found = [hit.conversation_id for hit in hits]
            yield [len(right.intersection(found[:depth])) / len(right) for depth in _DEPTHS]


def _of_locomo(sample: dict) -> History:
    """Make a chat of each session, without its pictures. A question without evidence is left."""
    sessions, chats = sample["conversation"], []
    for key in filter(re.compile(r"session_\d+").fullmatch, sessions):
        written = sessions[f"{key}_date_time"]
        began = datetime.strptime(written, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        times = {"created_at": began.isoformat()}
        messages = [
            message(turn["dia_id"], f"{turn['speaker']}: {turn['text']}", **times)
            | {"role": "user" if turn["speaker"] == sessions["speaker_a"] else "assistant"}
            for turn in sessions[key]
        ]
        chats.append(conversation(key.removeprefix("session_"), messages, temporal=times))
    cited = [re.findall(r"D:?(\d+):", " ".join(each["evidence"])) for each in sample["qa"]]
    pairs = zip(sample["qa"], cited, strict=True)
    return History(chats, [(each["question"], set(right)) for each, right in pairs if right])


def _of_lines(path: Path) -> History:
    """Each line has a prompt, its reply, and a later question about them."""
    history = History([], [])
    for number, line in enumerate(path.read_text("utf-8").splitlines()):
        prompt, reply, question = line.split(" | ")
        messages = [message("1", prompt), message("2", reply, "1", "assistant")]
        history.chats.append(conversation(str(number), messages))
        history.questions.append((question, {str(number)}))
    return history


if __name__ == "__main__":
    main()
