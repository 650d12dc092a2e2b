"""Groups rollouts into threads by their headers, and finds what forks have copied.

A thread has several rollouts when one is also there compressed or archived, or after a revert. A
fork or subagent begins with its parent's items, or some of them, under new times.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from pam_core.importer_kit import Chat, Export, Turn
from pam_core.importer_kit.fields import Fields, peek
from pam_core.importer_kit.injected_text import is_prompt
from pam_core.importer_kit.json_records import first_records, json_lines
from pam_core.importer_kit.timestamps import parse_time
from pam_core.sources import Member

_LAST_ID = re.compile(r"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\.")
_EARLIEST = datetime.min.replace(tzinfo=UTC)
# A log's lines are dated when they are written, which can be a little after they happened.
_CLOCK_SLACK = timedelta(seconds=5)


@dataclass(eq=False)
class Rollout:
    member: Member
    header: Fields
    # The thread whose header follows its own, or "".
    copied_from: str

    @property
    def id(self) -> str:
        """A rollout has the id of its thread, except after a revert."""
        named = _LAST_ID.search(self.member.name)
        return named[1] if named else peek.text(self.header, "id")

    @property
    def began(self) -> datetime:
        return parse_time(self.header.get("timestamp")) or _EARLIEST


@dataclass(eq=False)
class Thread:
    id: str
    rollouts: list[Rollout] = field(default_factory=list)

    @property
    def header(self) -> Fields:
        return self.rollouts[0].header

    @property
    def is_subagent(self) -> bool:
        return "subagent" in peek.object(self.header, "source") or (
            self.header.get("thread_source") == "subagent"
        )

    @property
    def parent_id(self) -> str:
        """The thread that it was forked from or started by, or ""."""
        spawn = peek.object(self.header, "source", "subagent", "thread_spawn")
        named = (
            peek.text(self.header, "forked_from_id"),
            self.rollouts[0].copied_from,
            peek.text(self.header, "parent_thread_id"),
            peek.text(spawn, "parent_thread_id"),
            peek.text(self.header, "session_id"),
        )
        return next((other for other in named if other not in ("", self.id)), "")


class History:
    """The items of a thread in order, each known by its digest."""

    def __init__(self) -> None:
        self._positions: dict[str, list[int]] = {}
        self._times: list[datetime | None] = []

    def __contains__(self, digest: str) -> bool:
        return digest in self._positions

    def extend(self, items: list[tuple[str, datetime | None]]) -> None:
        for digest, time in items:
            self._positions.setdefault(digest, []).append(len(self._times))
            self._times.append(time)

    def find(self, digest: str, start: int) -> tuple[int, datetime | None] | None:
        """The position and time of the first such item from `start` on."""
        positions = self._positions.get(digest, [])
        at = bisect_left(positions, start)
        return (positions[at], self._times[positions[at]]) if at < len(positions) else None


class Threads:
    def __init__(self, members: list[Member], indexes: list[Member], export: Export) -> None:
        rollouts = [_rollout(member, export) for member in members]
        self._threads: dict[str, Thread] = {}
        # Of two copies the longer comes first, and so is named as the source.
        for rollout in sorted(rollouts, key=_order):
            key = peek.text(rollout.header, "id") or rollout.id or rollout.member.name
            self._threads.setdefault(key, Thread(key)).rollouts.append(rollout)
        # The ids by which a `history_base` can name a rollout of the upload.
        self.sent = {rollout.id for rollout in rollouts}
        self.sent |= {t.id for t in self if not t.header.get("history_base")}
        # For each thread that others descend from, its items.
        self.histories = {t.parent_id: History() for t in self if t.parent_id}
        # Threads that descend from the same one repeat its items, and so are read together.
        self.families: dict[str, list[Thread]] = {}
        family_of: dict[str, str] = {}
        for thread in self:
            family = family_of.setdefault(thread.parent_id or thread.id, thread.id)
            family_of[thread.id] = family
            self.families.setdefault(family, []).append(thread)
        entries = export.records(*indexes, kind="titles", cut=json_lines)
        self.titles = {peek.text(entry, "id"): peek.text(entry, "thread_name") for entry in entries}

    def size_of(self, family: str) -> int:
        return sum(each.member.size for thread in self.families[family] for each in thread.rollouts)

    def __contains__(self, thread_id: str) -> bool:
        return thread_id in self._threads

    def __iter__(self) -> Iterator[Thread]:
        """Give each thread after the one that it descends from."""
        done: set[str] = set()
        for thread in self._threads.values():
            line, key = [], thread.id
            while key in self._threads and key not in done:
                done.add(key)
                line.append(self._threads[key])
                key = line[-1].parent_id
            yield from reversed(line)


def _order(rollout: Rollout) -> tuple[datetime, bool, int]:
    return rollout.began, bool(rollout.header.get("history_base")), -rollout.member.size


def _rollout(member: Member, export: Export) -> Rollout:
    own, following = map(_header, first_records(member, 2, export.limits))
    other = peek.text(following, "id")
    return Rollout(member, own, "" if other == own.get("id") else other)


def _header(line: Fields) -> Fields:
    if "type" in line:
        line = peek.object(line, "payload") if line["type"] == "session_meta" else {}
    # All headers are held at once, and these fields are most of their size.
    bulky = ("base_instructions", "instructions", "dynamic_tools")
    return {key: value for key, value in line.items() if key not in bulky}


class Copies:
    """Finds the items of one thread that another thread of the upload has brought already."""

    def __init__(self, thread: Thread, threads: Threads) -> None:
        header = thread.header
        is_fork = bool(header.get("forked_from_id") or thread.rollouts[0].copied_from)
        # Unless the header tells where they end or lie, copies are known by their content, up to
        # the first item that is the thread's own.
        self._may_follow = is_fork and not (
            header.get("history_base") or header.get("subagent_history_start_ordinal")
        )
        self._thread = thread
        self._histories = threads.histories
        self._has_parent = thread.parent_id in threads
        self._items: list[tuple[str, datetime | None]] = []
        self._own_items: list[tuple[str, datetime | None]] = []
        # How far into the parent's history the copies have come.
        self._position = 0
        self._count = 0
        self._last: tuple[str, list[Turn]] | None = None

    def includes(
        self, key: str, digest: str, time: datetime | None, turns: list[Turn], is_inherited: bool
    ) -> bool:
        """Ask this of each item in turn. `is_inherited` is what the header says of it."""
        self._items.append((digest, time))
        history = self._histories.get(self._thread.parent_id)
        is_known = history is not None and digest in history
        is_context = all(turn.role == "system" for turn in turns)
        if (is_inherited and (self._has_parent or is_known)) or (
            self._may_follow and is_known and (is_context or self._comes_next(digest))
        ):
            self._count += 1
            self._last = key, turns
            return True
        self._own_items.append((digest, time))
        if not (is_inherited or is_context):
            self._may_follow = False
        return False

    def _comes_next(self, digest: str) -> bool:
        """Copies keep their order, and are older than the fork. The same words again are not."""
        found = self._histories[self._thread.parent_id].find(digest, self._position)
        if found is None:
            return False
        self._position, time = found[0] + 1, found[1]
        forked = parse_time(self._thread.header.get("timestamp"))
        return not (self._has_parent and time and forked and time > forked + _CLOCK_SLACK)

    def finish(self, chat: Chat) -> int:
        """Give the number of items that stay out of the conversation."""
        thread = self._thread
        # The first fork of a thread that was not sent stands in for it.
        if not self._has_parent and thread.parent_id in self._histories:
            self._histories[thread.parent_id].extend(self._own_items)
        if thread.id in self._histories:
            self._histories[thread.id].extend(self._items)
        if self._last and not thread.is_subagent:
            key, turns = self._last
            replies = (node.turns for node in chat.nodes.values() if node.parent == key)
            is_answered = any(not reply or reply[0].role == "assistant" for reply in replies)
            # A prompt that the fork answers anew was typed there again.
            if is_answered and is_prompt(turns):
                chat.nodes[key].turns = tuple(turns)
                return self._count - 1
        return self._count
