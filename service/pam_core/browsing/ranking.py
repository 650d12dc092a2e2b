"""Orders the passages that a query finds, by the BM25 scores of their chat and of their place."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from math import log
from operator import itemgetter

from pam_core.browsing.index import Index

# So many of the best entries are compared passage by passage. The others follow as wholes.
_DEPTH = 300
# BM25's constants, for a whole entry and for a part of it.
_WHOLE_K1, _PART_K1, _B = 2.0, 1.2, 0.75
# A part is a passage with so many neighbours on each side, and its score counts so much.
_REACH, _PART_WEIGHT = 2, 0.7


class Ranking:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._mean_entry = sum(index.entry_lengths) / (len(index.entry_lengths) or 1) or 1
        self._mean_passage = sum(index.lengths) / (len(index.lengths) or 1) or 1
        self._entry_scores: dict[int, float] = defaultdict(float)
        # For each term: its weight, its passages in order, and what it counts in each.
        self._terms: list[tuple[float, array[int], array[float]]] = []

    def add(self, found: dict[int, float], weight: float) -> None:
        """Take one term, as `Index.holding` gives it."""
        index, counts = self._index, defaultdict[int, float](float)
        for passage, count in found.items():
            counts[index.entry_of[passage]] += count
        rarity = weight * _rarity(len(counts), len(index.entry_lengths))
        for entry, count in counts.items():
            length = index.entry_lengths[entry] / self._mean_entry
            self._entry_scores[entry] += rarity * _saturated(count, length, _WHOLE_K1)
        passages = array("i", sorted(found))
        rarity = weight * _rarity(len(found), len(index.lengths))
        self._terms.append((rarity, passages, array("f", map(found.__getitem__, passages))))

    def in_order(self, hits: set[int]) -> Iterator[int]:
        by_entry = defaultdict[int, list[int]](list)
        for passage in sorted(hits):
            by_entry[self._index.entry_of[passage]].append(passage)
        entries = sorted(by_entry, key=self._entry_scores.__getitem__, reverse=True)
        scored = (each for best in entries[:_DEPTH] for each in self._scores(best, by_entry[best]))
        yield from (passage for _, passage in sorted(scored, key=itemgetter(0), reverse=True))
        yield from (passage for entry in entries[_DEPTH:] for passage in by_entry[entry])

    def _scores(self, entry: int, hits: list[int]) -> Iterator[tuple[float, int]]:
        """The best hit gets the entry's score, and each further one less, so no chat floods."""
        lengths, (first, end) = self._index.lengths, self._index.starts[entry : entry + 2]
        own, parts = defaultdict[int, float](float), defaultdict[int, float](float)
        mean_part = self._mean_passage * (2 * _REACH + 1)
        for rarity, passages, counts in self._terms:
            near = defaultdict[int, float](float)
            for at in range(bisect_left(passages, first), bisect_left(passages, end)):
                passage, count = passages[at], counts[at]
                own[passage] += rarity * _saturated(count, lengths[passage] / self._mean_passage)
                for middle in range(max(first, passage - _REACH), min(end, passage + _REACH + 1)):
                    near[middle] += count
            for middle, count in near.items():
                length = sum(lengths[max(first, middle - _REACH) : min(end, middle + _REACH + 1)])
                parts[middle] += rarity * _saturated(count, length / mean_part)
        score = self._entry_scores[entry] + _PART_WEIGHT * max(parts.values())
        for rank, passage in enumerate(sorted(hits, key=own.__getitem__, reverse=True)):
            yield score / (1 + rank / 2), passage


def _rarity(found: int, among: int) -> float:
    return log(1 + (among - found + 0.5) / (found + 0.5))


def _saturated(count: float, length: float, k1: float = _PART_K1) -> float:
    """`length` is a multiple of the mean."""
    return count * (k1 + 1) / (count + k1 * (1 - _B + _B * length))
