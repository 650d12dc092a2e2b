"""Retires what providers no longer hold, and brings back what they hold again.

Each memory notes the snapshots in which it was seen. Merging only unites those notes, and the
status follows from them, so the order of inputs does not matter.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache
from itertools import chain, islice, permutations
from operator import itemgetter

from msgspec.structs import replace

from pam_core.documents.spooled import SpooledList
from pam_core.editing.forgetting import forget, telling_words
from pam_core.editing.life import (
    LIFE,
    Sighting,
    date_of,
    decider_of,
    is_set_by_hand,
    life_of,
    note,
    status_of,
)
from pam_core.editing.retiring import after, decide, retire
from pam_core.model import Json
from pam_core.spec.instants import as_datetime

# A platform, an account and a scope.
Series = tuple[str, str, str]
# One file at one time.
Version = tuple[datetime, int]


def united(sightings: Iterable[Sighting]) -> tuple[Sighting, ...]:
    """Give each once, in a fixed order, with the first time at which it was missed."""
    if len(given := tuple(sightings)) < 2:
        return given
    copies: dict[Sighting, Sighting] = {}
    for each in given:
        other = copies.setdefault(key := replace(each, gone=None, partial=False), each)
        gone = min(filter(None, [each.gone, other.gone]), default=None)
        copies[key] = replace(key, gone=gone, partial=each.partial and other.partial)
    return tuple(sorted(copies.values(), key=repr))


def settle(memories: SpooledList) -> bool:
    """Tell whether any status changed. What a person or a model decided stays."""
    history, has_changed = _History(memories), False
    # A memory that took a repeat's place lasts, or is forgotten, as that repeat would be.
    repeats = list(_repeats(memories))
    lasting = {keeper for repeat, keeper in repeats if history.holds(repeat)}
    forgotten = {keeper: time for repeat, keeper in repeats if (time := _forgotten_at(repeat))}
    # Two bundles may each have kept the other wording, which would leave neither.
    in_a_circle = {keeper for repeat, keeper in repeats if keeper == repeat["id"]}
    # A keeper may have no note of its own yet.
    for index, memory in enumerate(memories) if forgotten else _noted(memories):
        own, before, decision = memory["id"], status_of(memory), life_of(memory).decision
        if decision and own in in_a_circle:
            decide(memory, "active", decision.by, "restored", after(decision.at, decision.at))
        if own in forgotten:
            forget(memory, forgotten[own])
        note(memory, sightings=history.judged(memory))
        if not is_set_by_hand(memory):
            _follow_providers(memory, history, must_last=own in lasting)
        has_changed |= status_of(memory) != before
        memories[index] = memory
    return has_changed


def _follow_providers(memory: Json, history: "_History", *, must_last: bool) -> None:
    life, decider = life_of(memory), decider_of(memory)
    if decider != "provider" and status_of(memory) != "active":
        return
    ends = [(each.gone, each) for each in life.sightings if each.gone]
    gone, last = max(ends, key=itemgetter(0), default=(None, None))
    is_held = must_last or decider == "model" or len(ends) < len(life.sightings)
    if time := _forgotten_at(memory):
        retire(memory, "provider", "retracted", at=time)
    # The person may have said it again since the provider let it go.
    elif gone and last and not is_held and as_datetime(date_of(memory)) <= gone:
        successor = memory["temporal"].get("superseded_by")
        if not (life.decision and life.decision.at == gone):
            successor = history.successor(last, memory)
        retire(memory, "provider", "unlisted", successor, gone)
    elif decider == "provider":
        memory["status"] = "active"
        memory["temporal"].pop("superseded_by", None)
        note(memory, decision=None)


def mark_incomplete(memory: Json) -> None:
    """A store that holds only some of a snapshot's memories must not retire the others."""
    sightings = life_of(memory).sightings
    note(memory, sightings=united(replace(each, partial=bool(each.seen)) for each in sightings))


def _noted(memories: SpooledList, word: str = LIFE) -> Iterator[tuple[int, Json]]:
    key = f'"{word}"'.encode()
    return ((i, memories[i]) for i, data in enumerate(memories.encoded) if key in data)


def _repeats(memories: SpooledList) -> Iterator[tuple[Json, str]]:
    """Give each memory that was retired as a repeat, with the id of the one that says it now."""
    repeats = {
        memory["id"]: memory
        for _, memory in _noted(memories, "same")
        if (decision := life_of(memory).decision) and decision.reason == "same"
    }
    keepers = {own: memory["temporal"].get("superseded_by") for own, memory in repeats.items()}
    for own, memory in repeats.items():
        chain = {own}
        while (keeper := keepers[own]) in keepers and keeper not in chain:
            chain.add(own := keeper)
        keepers |= dict.fromkeys(chain, keeper)
        yield memory, keeper


def _forgotten_at(memory: Json) -> datetime | None:
    """The request no longer holds once the memory has been saved or listed again."""
    if not (life := life_of(memory)).forgotten:
        return None
    times = [as_datetime(date_of(memory)), *(each.seen for each in life.sightings if each.seen)]
    return life.forgotten if life.forgotten >= max(times) else None


class _History:
    """Knows the whole snapshots that a store's memories tell of."""

    def __init__(self, memories: SpooledList) -> None:
        self._memories = memories
        # Most memories share their notes with many others.
        self._groups: defaultdict[tuple[Sighting, ...], list[int]] = defaultdict(list)
        for index, memory in _noted(memories):
            self._groups[life_of(memory).sightings].append(index)
        self._accounts: defaultdict[str, set[str]] = defaultdict(set)
        for each in (each for group in self._groups for each in group if each.account):
            self._accounts[each.platform].add(each.account)
        self._members: defaultdict[Series, dict[datetime, list[list[int]]]] = defaultdict(dict)
        self._sizes = Counter[tuple[Series, Version]]()
        self._shared: defaultdict[tuple[Series, Version], Counter[Version]] = defaultdict(Counter)
        for group, indexes in self._groups.items():
            self._add(group, indexes)
        self._times = {series: sorted(members) for series, members in self._members.items()}
        self._vocabulary = cache(self._words_listed)

    def _add(self, group: tuple[Sighting, ...], indexes: list[int]) -> None:
        versions: defaultdict[Series, dict[Version, bool]] = defaultdict(dict)
        for each in group:
            if each.seen and not each.partial:
                members = self._members[self._series(each)].setdefault(each.seen, [])
                members += [] if members and members[-1] is indexes else [indexes]
            if each.seen and each.kind == "file":
                seen, version = versions[self._series(each)], (each.seen, each.file)
                seen[version] = seen.get(version) or not each.partial
        for series, is_whole in versions.items():
            for version in is_whole:
                self._sizes[series, version] += len(indexes)
            for old, new in permutations(is_whole, 2):
                if new[0] > old[0] and is_whole[new]:
                    self._shared[series, old][new] += len(indexes)

    def _series(self, sighting: Sighting) -> Series:
        """An export that names no account is taken for the only one that is known."""
        known = self._accounts[sighting.platform]
        account = sighting.account or (next(iter(known)) if len(known) == 1 else "")
        return sighting.platform, account, sighting.scope

    def holds(self, memory: Json) -> bool:
        sightings = self.judged(memory)
        return not sightings or not all(each.gone for each in sightings)

    def judged(self, memory: Json) -> tuple[Sighting, ...]:
        """Mark the sightings that a later snapshot has ended, and drop those that tell no more."""
        by_series: defaultdict[Series, list[Sighting]] = defaultdict(list)
        for each in life_of(memory).sightings:
            by_series[self._series(each)].append(each)
        kept = []
        for series, sightings in by_series.items():
            dated = [(each, each.seen) for each in sightings if each.seen]
            last = max((seen for _, seen in dated), default=None)
            was_listed = any(not each.partial for each, _ in dated)
            kept += [] if dated else sightings
            for each, seen in dated:
                gone = each.gone or self._follower(series, each, seen)
                if gone and not (each.gone or was_listed) and self._is_reworded(memory, each):
                    gone = None
                if seen == last or not gone:
                    kept.append(replace(each, gone=gone))
        return united(kept)

    def _follower(self, series: Series, sighting: Sighting, seen: datetime) -> datetime | None:
        """Give the time of the next whole snapshot of the same thing."""
        if sighting.kind != "file":
            times = self._times.get(series, [])
            return times[bisect_right(times, seen)] if times and times[-1] > seen else None
        # Many files have one name. A later one is the same file only if it kept half the entries.
        version = series, (seen, sighting.file)
        shared, size = self._shared[version].items(), self._sizes[version]
        later = (time for (time, _), count in shared if 2 * count >= size)
        return min(later, default=None)

    def _is_reworded(self, memory: Json, sighting: Sighting) -> bool:
        """A provider may list what it saved in other words, or together with another fact."""
        if sighting.kind != "list":
            return False
        words = set(telling_words(memory["content"]))
        return 2 * len(words & self._vocabulary(self._series(sighting))) > len(words)

    def _words_listed(self, series: Series) -> set[str]:
        newest = self._members[series][self._times[series][-1]]
        contents = (self._memories[index]["content"] for indexes in newest for index in indexes)
        return {word for content in contents for word in telling_words(content)}

    def successor(self, sighting: Sighting, memory: Json) -> str | None:
        """Only a text that stands alone among its type, such as a profile, has one."""
        members = self._members[self._series(sighting)]
        groups = members.get(sighting.gone, []) if sighting.gone and sighting.kind == "text" else []
        # ChatGPT's profile and instructions share a scope, and no scope of texts has more.
        later = (self._memories[index] for index in islice(chain.from_iterable(groups), 3))
        found = [each["id"] for each in later if each["type"] == memory["type"]]
        return found[0] if len(found) == 1 and found != [memory["id"]] else None
