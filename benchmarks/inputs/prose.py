"""Made-up text, ids and times that are the same on every run.

The text has the digits, links, addresses, scripts and Markdown of real chats, at their rates.
"""

import json
import math
import random
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

EPOCH = 1_700_000_000
_COMMON = (
    "the to a of and is in you for that it with this can your be on as are or if will use by an "
    "not from have we I file data when which more new each need using make time value here "
    "should number example name about then first between function because following different"
)
_LETTERS = {
    "english": "eeettaaooiinnsshrrdlcumwfgypb",
    "accented": "eeeeaaaoooiissrrnndmuttclpvg" * 2 + "éãç",
    "chinese": [chr(0x4E00 + 7 * n) for n in range(900)],
}
# In a template, %w stands for a word, %n for a number, %d for two digits and %h for hex digits.
# Each of these details comes so many times in 100,000 words.
_DETAILS = {
    "%n": 2400, "%n.%d": 300, "20%d-11-%d": 60, "%n%n%n%n": 30, "(%w)": 600, '"%w"': 700,
    "`%w`": 1000, "**%w**": 700, "<%w>": 100, "$%n": 100, "\\(%w\\)": 30, "#%w": 20, "[[%w]]": 2,
    "https://%w.example/%w/%n": 70, "[%w](https://%w.example/%w)": 25, "![%w](%w.png)": 4,
    "@%w": 30, "%w@%w.example": 15, "+1 415 555 01%d": 3, "password=%h%h": 1,
    "key": 70, "token": 30, "password": 20,
    "it’s": 150, "—": 60, "🙂": 60,
}  # fmt: skip
_LINES = {
    "code": [
        "def %w_%w(%w, %w=%n):", "    %w = %w.%w(%w)", '    return {"%w": %w[%n]}', "", "}",
        "    if (%w < %w.length) {", "// %w %w %w %w", 'import { %w } from "./%w";',
        '    <div class="%w">%w</div>', "    for %w in %w:", "        %w.%w(%w, %w)",
    ],
    "output": [
        "%n→    %w = %w.%w(%w)", "src/%w/%w.ts:%n:%d: %w %w %w", "%w   %n   %w   %n.%d",
        "   %d\t%w %w %w %w %w %w", '  "%w": "%w-%n",', "/home/%w/%w/%w_%w.py", "%w: %w %w (%h)",
    ],
}  # fmt: skip
_RARE_LINES = ["@%w", "%n %n%n%n", "%w/%w@%n.%n", "key = %w.token", "# https://%w.example/%w"]
_BLOCKS = {"paragraph": 60, "list": 14, "steps": 12, "heading": 12, "table": 1.5, "quote": 0.5}


@cache
def _corpus(kind: str) -> list[str]:
    """Make the words of a language, with Zipf's frequencies, or lines of code or output."""
    rng = random.Random(kind)
    plain = _words(rng, "english")

    def fill(template: str) -> str:
        parts = {
            "w": lambda: plain[int(len(plain) ** rng.random())],
            "n": lambda: str(int(2000 ** rng.random())),
            "d": lambda: str(rng.randint(10, 28)),
            "h": lambda: rng.randbytes(4).hex(),
        }
        return re.sub("%([wndh])", lambda found: parts[found[1]](), template)

    if kind in _LINES:
        return [*map(fill, rng.choices(_LINES[kind] * 20 + _RARE_LINES, k=40_000))]
    words = _words(rng, kind)
    corpus = rng.choices(words, [1 / (rank + 3) for rank in range(len(words))], k=400_000)
    for template, rate in _DETAILS.items():
        for place in rng.sample(range(len(corpus)), 4 * rate):
            corpus[place] = f" {fill(template)} " if kind == "chinese" else fill(template)
    return corpus


def _words(rng: random.Random, language: str) -> list[str]:
    shortest, longest = (1, 3) if language == "chinese" else (3, 9)
    lengths = (rng.randint(shortest, longest) for _ in range(8000))
    made_up = ["".join(rng.choices(_LETTERS[language], k=length)) for length in lengths]
    return (_COMMON.split() if language == "english" else []) + made_up


class Prose(random.Random):
    def __init__(self) -> None:
        super().__init__(7)
        self._language, self._start, self._span = "english", 0.0, 1.0

    def new_subject(self, span: float, **languages: float) -> None:
        """Draw on one language and a share of its corpus, since a chat repeats its own phrases."""
        (self._language,) = self.choices(list(languages), list(languages.values()))
        self._start, self._span = self.uniform(0, 1 - span), span

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def size(self, median: float, mean: float) -> int:
        """Draw a size with a long tail, cut at three standard deviations of its logarithm."""
        sigma = math.sqrt(2 * math.log(mean / median))
        return math.ceil(median * math.exp(sigma * min(self.gauss(), 3)))

    def id(self) -> str:
        digits = self.randbytes(15).hex()
        return f"{digits[:8]}-{digits[8:12]}-4{digits[12:15]}-a{digits[15:18]}-{digits[18:]}"

    def url(self) -> str:
        return f"https://www.site{self.randrange(500)}.example/articles/{self.randbytes(12).hex()}"

    def text(self, fewest: int, most: int) -> str:
        """Write one sentence with this many words."""
        gap = "" if self._language == "chinese" else " "
        words = gap.join(self._draw(self._language, self.randint(fewest, most))).strip()
        return words[:1].upper() + words[1:] + "."

    def lines(self, kind: str, length: int) -> str:
        """Write about `length` characters of `code` or of a program's `output`."""
        return "\n".join(self._draw(kind, length // 24 + 1))

    def prompt(self) -> str:
        if self.chance(0.07):
            return f"{self.text(3, 20)}\n\n{self.lines('code', self.size(1500, 2800))}"
        return " ".join(self.text(2, 14) for _ in range(self.size(0.8, 3)))

    def reply(self, median: int = 550, mean: int = 850, fenced: float = 0.15) -> str:
        """Write Markdown of about this many characters. A `fenced` share of replies holds code."""
        left, blocks = self.size(median, mean), []
        if self.chance(fenced):
            blocks = [f"```python\n{self.lines('code', left // 3)}\n```" for _ in range(2)]
        while left > 0:
            blocks.insert(len(blocks) // 2 * self.chance(0.5), block := self._block())
            left -= len(block) + 100
        return "\n\n".join(blocks)

    def _block(self) -> str:
        items = range(1, self.randint(3, 6))
        match self.choices(list(_BLOCKS), list(_BLOCKS.values()))[0]:
            case "list":
                return "\n".join(f"- {self.text(4, 20)}" for _ in items)
            case "steps":
                return "\n".join(f"{n}. {self.text(5, 30)}" for n in items)
            case "heading":
                return f"### {self.text(2, 5)[:-1]}"
            case "table":
                rows = (f"| {self.text(1, 3)} | {self.text(2, 6)} |" for _ in items)
                return "\n".join(["| Name | Value |", "|---|---|", *rows])
            case "quote":
                return f"> {self.text(5, 30)}"
        return " ".join(self.text(5, 22) for _ in items)

    def _draw(self, kind: str, count: int) -> list[str]:
        corpus = _corpus(kind)
        start = int((self._start + self._span * self.random()) * max(0, len(corpus) - count))
        return corpus[start : start + count]


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(EPOCH + seconds, UTC)


def stamp(seconds: float) -> str:
    return moment(seconds).isoformat().replace("+00:00", "Z")


def write_array(
    path: Path, items: Iterable[object], size: float = math.inf, head: str = "", tail: str = ""
) -> None:
    """Write JSON as providers do, on one line with escapes, until it has `size` bytes."""
    with path.open("w") as out:
        written = out.write(head + "[")
        for index, item in enumerate(items):
            written += out.write((", " if index else "") + json.dumps(item))
            if written >= size:
                break
        out.write("]" + tail)
