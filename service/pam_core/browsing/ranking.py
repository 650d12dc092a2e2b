"""Orders the passages that a query finds, by the BM25 scores of their chat and of their place."""

import re
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from math import log
from operator import itemgetter

from pam_core.browsing.index import ASIDE, Index

# A query gives each passage a byte for its tier: all the words were said there, it holds them
# all, or it holds some. Each tier has the bits of the lower ones, so `&` gives the lower of two.
SAID, HELD, PARTLY = 7, 3, 1
_TIER_OF_COUNT = bytes([0, *(SAID if count > 100 * ASIDE else HELD for count in range(1, 256))])
_HIT = re.compile(b"[^\\0]")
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
        self._entry_scores = array("d", [0]) * len(index.entries)
        # For each term: its weight, its passages in order, and what it counts in each.
        self._terms: list[tuple[float, array[int], bytearray]] = []

    def add(self, found: bytearray, weight: float) -> int:
        """Take one term, as `Index.holding` gives it, and give its tiers as one number."""
        index, totals = self._index, defaultdict[int, int](int)
        passages = array("i", map(re.Match.start, _HIT.finditer(found)))
        counts = found.translate(None, b"\0")
        for entry, count in zip(map(index.entry_of.__getitem__, passages), counts, strict=True):
            totals[entry] += count
        rarity = weight * _rarity(len(totals), len(index.entry_lengths))
        for entry, count in totals.items():
            length = index.entry_lengths[entry] / self._mean_entry
            self._entry_scores[entry] += rarity * _saturated(count, length, _WHOLE_K1)
        self._terms.append((weight * _rarity(len(passages), len(found)), passages, counts))
        return int.from_bytes(found.translate(_TIER_OF_COUNT))

    def in_order(self, tiers: bytearray) -> Iterator[int]:
        """Give the passages of each tier in turn. `tiers` has the tier of each passage."""
        scores, starts = self._entry_scores, self._index.starts
        best_first = sorted(range(len(scores)), key=scores.__getitem__, reverse=True)
        for tier in (SAID, HELD, PARTLY):
            entries = (
                (entry, [n for n in range(starts[entry], starts[entry + 1]) if tiers[n] == tier])
                for entry in best_first
                if tiers.find(tier, starts[entry], starts[entry + 1]) >= 0
            )
            scored = (each for best in islice(entries, _DEPTH) for each in self._scores(*best))
            yield from (passage for _, passage in sorted(scored, key=itemgetter(0), reverse=True))
            yield from (passage for _, passages in entries for passage in passages)

    def _scores(self, entry: int, hits: list[int]) -> Iterator[tuple[float, int]]:
        """The best hit gets the entry's score, and each further one less, so no chat floods."""
        lengths, (first, end) = self._index.lengths, self._index.starts[entry : entry + 2]
        own, parts = defaultdict[int, float](float), defaultdict[int, float](float)
        mean_part = self._mean_passage * (2 * _REACH + 1)
        for rarity, passages, counts in self._terms:
            near = defaultdict[int, int](int)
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
    """`count` is in hundredths, and `length` is a multiple of the mean."""
    return count * (k1 + 1) / (count + 100 * k1 * (1 - _B + _B * length))
