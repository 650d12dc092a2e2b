"""Made-up words, ids and times that are the same on every run."""

import json
import random
import uuid
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache
from typing import IO, Any

EPOCH = 1_700_000_000
_ACCENTED = ["São", "café", "über", "日本語", "naïve", "данные", "🙂"]


@cache
def _corpus() -> list[str]:
    """Words with Zipf's frequencies, so that the text compresses as language does."""
    rng = random.Random(7)
    words = ["".join(rng.choices("etaoinshrdlcumwfgypb", k=rng.randint(2, 9))) for _ in range(5000)]
    words += _ACCENTED * 5
    return rng.choices(words, [1 / rank for rank in range(1, len(words) + 1)], k=2_000_000)


class Prose(random.Random):
    def __init__(self) -> None:
        super().__init__(7)

    def text(self, fewest: int, most: int) -> str:
        count = self.randint(fewest, most)
        start = self.randrange(len(_corpus()) - count)
        return " ".join(_corpus()[start : start + count]).capitalize() + "."

    def prompt(self) -> str:
        return self.text(5, 80)

    def reply(self) -> str:
        return self.text(60, 500)

    def id(self) -> str:
        return str(uuid.UUID(int=self.getrandbits(128), version=4))


def moment(seconds: int) -> datetime:
    return datetime.fromtimestamp(EPOCH + seconds, UTC)


def stamp(seconds: int) -> str:
    return f"{moment(seconds):%Y-%m-%dT%H:%M:%SZ}"


def write_array(out: IO[str], items: Iterable[Any]) -> None:
    out.write("[")
    for index, item in enumerate(items):
        out.write((", " if index else "") + json.dumps(item))
    out.write("]")
