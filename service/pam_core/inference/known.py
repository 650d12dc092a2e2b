"""Lists the current memories for an assistant, with related ones together."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from heapq import nlargest
from itertools import chain
from math import log

from pam_core.editing.ids import ShortIds
from pam_core.editing.life import is_set_by_hand
from pam_core.exporter_kit import Contents
from pam_core.exporter_kit.memories import day_of, with_project
from pam_core.inference.requests import cleanup_request
from pam_core.inference.user_words import GAP, one_line
from pam_core.redaction import SECRETS
from pam_core.spec.letters import UNSPACED, Table, plain_letters

_TERM = re.compile(rf"(?=([{UNSPACED}]{{2}}))|([^\W_{UNSPACED}]{{3,}})")
_PLAIN = Table(plain_letters)
_STEM_LETTERS = 4
# These bounds keep the work linear, however many memories have a word.
_MOST_COMPARED = 12
_MOST_LINKS = 3
_COMMON = 50
_SHORTEST_LINE = 20


class Known:
    def __init__(self, contents: Contents, longest: int, size_of: Callable[[str], int]) -> None:
        """No line is larger than `longest`. They are sorted by type, and then by day."""
        self.ids = ShortIds(memory["id"] for memory in contents.bundle.memories())
        rows = []
        for memory in contents.memories():
            own = json.dumps(self.ids.short(memory["id"]), ensure_ascii=False)[1:-1]
            day, kind = day_of(memory) or "undated", memory["type"]
            words = one_line(SECRETS.redact(with_project(memory)))
            line = f"{one_line(own)} | {day} | {kind}{', fixed' * is_set_by_hand(memory)} | {words}"
            while size_of(line) >= longest:
                line = line[: min(longest, len(line) * 3 // 4) - len(GAP)] + GAP.rstrip()
            rows.append((kind, day, line + "\n", words))
        rows.sort()
        self.lines, self._words = [row[2] for row in rows], [row[3] for row in rows]
        self._sizes = list(map(size_of, self.lines))
        self.size = sum(self._sizes)
        self._newest = sorted(range(len(rows)), key=lambda n: rows[n][1], reverse=True)

    def related_to(self, text: str, room: int) -> list[int]:
        """Choose the lines that fit, beginning with those that share rare words with the text."""
        scores: defaultdict[int, float] = defaultdict(float)
        for term in _terms(text) if self.size > room else ():
            if len(holders := self._holders.get(term, ())) <= _COMMON:
                for number in holders:
                    scores[number] += self._rarity(term)
        chosen: dict[int, None] = {}
        most = room // _SHORTEST_LINE
        for number in chain(nlargest(most, scores, key=scores.__getitem__), self._newest[:most]):
            if number not in chosen and self._sizes[number] <= room:
                chosen[number], room = None, room - self._sizes[number]
        return sorted(chosen)

    def groups(self, room: int) -> Iterator[list[int]]:
        """Join the most alike first, for as long as their group still fits."""
        groups, sizes = [[number] for number in range(len(self.lines))], self._sizes.copy()
        for _, one, other in sorted(self._links(), reverse=True):
            small, large = sorted((groups[one], groups[other]), key=len)
            if small is not large and sizes[small[0]] + sizes[large[0]] <= room:
                sizes[large[0]] += sizes[small[0]]
                large += small
                for number in small:
                    groups[number] = large
        return (group for number, group in enumerate(groups) if group[0] == number)

    def text(self, numbers: Iterable[int]) -> str:
        return "".join(self.lines[number] for number in numbers)

    def _links(self) -> Iterator[tuple[float, int, int]]:
        """Link each memory to the later ones with which it shares the most rare words."""
        passed = Counter[str]()
        terms = [set(_terms(words)) for words in self._words]
        for number, own in enumerate(terms):
            scores: defaultdict[int, float] = defaultdict(float)
            for term in sorted(own):
                start = passed[term] = passed[term] + 1
                rarity = self._rarity(term)
                for other in self._holders[term][start : start + _MOST_COMPARED]:
                    scores[other] += rarity
            likeness = ((v / (len(own) + len(terms[n])), number, n) for n, v in scores.items())
            yield from nlargest(_MOST_LINKS, likeness)

    def _rarity(self, term: str) -> float:
        return log(1 + len(self.lines) / len(self._holders[term])) ** 2

    @cached_property
    def _holders(self) -> dict[str, list[int]]:
        holders: dict[str, list[int]] = {}
        for number, words in enumerate(self._words):
            for term in _terms(words):
                holders.setdefault(term, []).append(number)
        return holders


def cleanup_parts(
    contents: Contents, max_size: int, size_of: Callable[[str], int] = len
) -> Iterator[str]:
    """Each current memory stands in one part."""
    request = cleanup_request(max_size, size_of)
    known, held, size = Known(contents, request.room // 2, size_of), list[str](), 0
    contents.wrote("memories", len(known.lines))
    for text in map(known.text, known.groups(request.room)):
        if size + size_of(text) > request.room:
            yield request.around("".join(held))
            held, size = [], 0
        held.append(text)
        size += size_of(text)
    if held:
        yield request.around("".join(held))


def _terms(text: str) -> dict[str, None]:
    """A word's start stands for its other forms, and a pair of letters for an unspaced word."""
    words = [pair or word for pair, word in _TERM.findall(text.translate(_PLAIN))]
    return dict.fromkeys(words + [word[:_STEM_LETTERS] + "-" for word in words])
