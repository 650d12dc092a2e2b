"""Reads the three CSV layouts of the privacy dashboard. A row is a message, and has no id."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import Any, Literal

from msgspec import Struct

from pam_core.errors import ExportUnrecognised
from pam_core.importer_kit import BrokenRecord, Chat, Export, File, Sample, Turn
from pam_core.importer_kit.log import Place
from pam_core.importer_kit.tables import Row, Table, as_key, has_columns, sample_rows
from pam_core.importer_kit.warnings import (
    CONTENT_UNKNOWN,
    GROUPING_GUESSED,
    TEXT_TRUNCATED,
    TIME_GUESSED,
)
from pam_core.importer_kit.written_times import DateOrder, date_order, read_time
from pam_core.importers.copilot.links import resolve_links
from pam_core.reporting.rules import Rule, counted
from pam_core.sources import Member
from pam_schemas.documents import Role

_USERS = ("human", "user")
_ASSISTANTS = ("ai", "assistant", "bot", "copilot")
# 100 UTF-16 units and three dots; one less where the cut fell inside an emoji.
_CUT_LENGTHS = (102, 103)


@dataclass(frozen=True)
class Layout:
    title: str
    time: str
    text: str
    author: str | None

    @property
    def telling_columns(self) -> set[str]:
        return {self.title, self.text}

    def missing_column(self, sample: Sample) -> str | None:
        """The one column for lack of which the file is not of this layout."""
        columns = {self.title, self.time, self.text, self.author or self.text}
        return next(
            (c for c in sorted(self.telling_columns) if has_columns(sample, columns - {c})), None
        )

    def matches(self, sample: Sample) -> bool:
        return has_columns(sample, self.telling_columns)


HISTORY = Layout(title="conversation", time="time", text="message", author="author")
CHAT_ACTIVITY = Layout(title="chatname", time="createdat", text="messagecontent", author="author")
WINDOWS_APPS = Layout(title="clientapp", time="timestamp", text="prompt", author=None)


class Entry(Struct, gc=False):
    line: int
    title: str
    role: Literal["user", "assistant"] | None
    text: str
    time: datetime | None
    raw: dict[str, Any]


def role_of(author: str) -> Literal["user", "assistant"] | None:
    """The assistant goes by many names."""
    author = as_key(author)
    return "user" if author in _USERS else "assistant" if author else None


def is_cut(reply: str) -> bool:
    return reply.endswith("...") and len(reply[:200].encode("utf-16-le")) // 2 in _CUT_LENGTHS


class Entries:
    """The messages of one file, in its order."""

    def __init__(self, export: Export, member: Member, layout: Layout) -> None:
        self._export = export
        self._member = member
        self._layout = layout
        self._table = Table(export, member, layout.telling_columns)

    def __iter__(self) -> Iterator[Entry]:
        cut_lines = []
        for row in self._table:
            entry = None
            self._export.at(self._member, line=row.line)
            with self._export.guard("messages"):
                entry = self._entry(row)
            if entry and entry.role == "assistant" and is_cut(entry.text):
                entry.raw["truncated"] = True
                cut_lines.append(row.line)
            if entry:
                yield entry
        if cut_lines:
            self._export.at(self._member, line=cut_lines[0])
            message = (
                f"Microsoft cut {counted(len(cut_lines), 'reply', 'replies')} after 100 characters."
            )
            self._export.warn(TEXT_TRUNCATED, message)

    def _entry(self, row: Row) -> Entry:
        layout, cells = self._layout, row.cells
        title, text = cells.pop(layout.title, "").strip(), cells.pop(layout.text, "")
        author = cells.get(layout.author, "") if layout.author else "user"
        if not (text or (author and layout.time in cells)):
            raise BrokenRecord("the row has no message, and lacks its author or its time")
        name = as_key(author)
        if name in (*_USERS, *_ASSISTANTS):
            cells.pop(layout.author or "", None)
        elif not name:
            self._doubt(row, CONTENT_UNKNOWN, "Where a row names no author, its role is a guess.")
        else:
            self._doubt(row, CONTENT_UNKNOWN, "An unknown author was taken for the assistant.")
        return Entry(row.line, title, role_of(name), text, self._take_time(row), cells)

    def _take_time(self, row: Row) -> datetime | None:
        """A spelling that leaves any doubt stays among the row's other cells."""
        written = read_time(row.cells.get(self._layout.time, ""))
        if written is None:
            return None
        order = self._order if written.is_ambiguous else DateOrder(day_first=True, certain=True)
        if not order.certain:
            first = "day" if order.day_first else "month"
            self._doubt(
                row,
                TIME_GUESSED,
                f"The file's dates do not show whether the day or the month comes first. "
                f"The {first} was taken to come first.",
            )
        elif written.unclear_zone:
            self._doubt(
                row, TIME_GUESSED, f"The time zone {written.unclear_zone} is unknown or ambiguous."
            )
        else:
            del row.cells[self._layout.time]
        return written.pick(day_first=order.day_first)

    @cached_property
    def _order(self) -> DateOrder:
        return date_order(row.cells.get(self._layout.time, "") for row in self._table)

    def _doubt(self, row: Row, rule: Rule, message: str) -> None:
        hint = "Each such cell is kept as written, in raw_metadata."
        self._export.log.warn_once(Place(self._member, line=row.line), rule, message, hint)


def has_cut_replies(sample: Sample) -> bool:
    return HISTORY.matches(sample) and any(
        role_of(row.cells.get("author", "")) == "assistant" and is_cut(row.cells.get("message", ""))
        for row in sample_rows(sample, HISTORY.telling_columns)
    )


def missing_column(sample: Sample) -> str | None:
    """Look only at a file that was sent by itself, since other tables have such columns too."""
    layouts = (HISTORY, CHAT_ACTIVITY, WINDOWS_APPS) if sample.member.loose else ()
    return next(filter(None, (layout.missing_column(sample) for layout in layouts)), None)


def refuse_incomplete(export: Export, member: Member) -> None:
    problem = f"looks like Copilot's, but lacks the column {missing_column(Sample(member))!r}."
    advice = "Send the file as it was downloaded."
    error = ExportUnrecognised(f"The table {member.name!r} {problem} {advice}")
    export.refuse(member, f"The table {problem}", advice, error)


def read_history(export: Export, member: Member) -> Iterator[Chat]:
    """Titles recur, so a chat is an unbroken block of rows with the same one."""
    titles, guessed = {""}, []

    def blocks() -> Iterator[list[Entry]]:
        for block in _blocks(Entries(export, member, HISTORY)):
            if block[0].title in titles:
                guessed.append(block[0].line)
            titles.add(block[0].title)
            yield block

    yield from export.in_parallel(
        blocks(),
        lambda block: [_chat(_oldest_first(block), export, member)],
        lambda block: sum(len(entry.text) for entry in block),
    )
    reason = "had no title or an earlier one's, and ended where the title changes"
    _warn_of_grouping(guessed, reason, export, member)


def read_chat_activity(export: Export, member: Member) -> Iterator[Chat]:
    """The rows of a named chat may lie anywhere in the file."""
    groups = export.spooled_groups(list[Entry])
    for block in _blocks(Entries(export, member, CHAT_ACTIVITY)):
        groups.put(block[0].title or block[0].line, block)
    for name in groups:
        entries = _oldest_first([entry for block in groups[name] for entry in block])
        if all(entry.time for entry in entries):
            entries.sort(key=attrgetter("time"))
        yield _chat(entries, export, member)
    unnamed = [line for line in groups if isinstance(line, int)]
    _warn_of_grouping(unnamed, "had no name, and ended where a named one began", export, member)


def read_windows_apps(export: Export, member: Member) -> Iterator[Chat]:
    """Each prompt stands alone, under the name of its app."""
    apps, guessed = set(), []
    for entry in Entries(export, member, WINDOWS_APPS):
        if entry.title in apps:
            guessed.append(entry.line)
        apps.add(entry.title)
        yield _chat([entry], export, member)
    reason = "had a single prompt, which may go on from another in the same app"
    _warn_of_grouping(guessed, reason, export, member)


def _warn_of_grouping(lines: list[int], reason: str, export: Export, member: Member) -> None:
    """`lines` are where the chats in question begin."""
    if lines:
        export.at(member, line=lines[0])
        hint = "No text was lost. The file has no chat ids."
        export.warn(GROUPING_GUESSED, f"{counted(len(lines), 'conversation')} {reason}.", hint)


def _blocks(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    return (list(block) for _, block in groupby(entries, attrgetter("title")))


def _oldest_first(block: list[Entry]) -> list[Entry]:
    """Microsoft writes the newest first, and gives a reply the same second as its prompt.

    Sorting would therefore mix them up. But someone may have sorted the file already.
    """
    times = [entry.time for entry in block if entry.time]
    if times and times[0] != times[-1]:
        is_sorted = times[0] < times[-1]
    else:
        is_sorted = (block[0].role, block[-1].role) == ("user", "assistant")
    if not is_sorted:
        return block[::-1]
    moments = [list(moment) for _, moment in groupby(block, attrgetter("time"))]
    tied = [moment for moment in moments if len(moment) > 1]
    if all((moment[0].role, moment[-1].role) == ("assistant", "user") for moment in tied):
        return [entry for moment in moments for entry in reversed(moment)]
    return block


def _chat(entries: list[Entry], export: Export, member: Member) -> Chat:
    chat = Chat(title=entries[0].title)
    role: Role = "assistant"
    for entry in entries:
        role = entry.role or ("assistant" if role == "user" else "user")
        turn = Turn(role, entry.text, time=entry.time, raw=entry.raw)
        if role == "assistant":
            resolve_links(turn)
        elif not entry.text:  # An upload leaves an empty prompt, and nothing else.
            turn.files = [File(place=Place(member, line=entry.line))]
        # Ids come from the minute, so they stay the same when a spreadsheet drops the seconds.
        chat.add(turn, time=entry.time and entry.time.replace(second=0, microsecond=0))
    export.at(member, line=min(entry.line for entry in entries))
    return chat
