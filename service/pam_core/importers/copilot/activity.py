"""The three CSV layouts of the privacy dashboard. None of them has ids."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter

from pam_core.errors import ExportUnrecognised
from pam_core.importer_kit import Chat, Export, File, Sample, Turn
from pam_core.importer_kit.log import Place
from pam_core.importer_kit.tables import sample_rows
from pam_core.importer_kit.warnings import GROUPING_GUESSED, UPLOAD_UNREAD
from pam_core.importers.copilot.links import resolve_links
from pam_core.importers.copilot.rows import Entries, Entry, Layout, is_cut, role_of
from pam_core.reporting.rules import counted
from pam_core.sources import Member
from pam_schemas.documents import Role

HISTORY = Layout(title="conversation", time="time", text="message", author="author")
CHAT_ACTIVITY = Layout(title="chatname", time="createdat", text="messagecontent", author="author")
WINDOWS_APPS = Layout(title="clientapp", time="timestamp", text="prompt", author=None)


def has_cut_replies(sample: Sample) -> bool:
    return HISTORY.matches(sample) and any(
        role_of(row.cells.get("author", "")) == "assistant" and is_cut(row.cells.get("message", ""))
        for row in sample_rows(sample, HISTORY.telling_columns)
    )


def missing_column(sample: Sample) -> str | None:
    """Only of a file that was sent by itself, since other tables have such columns too."""
    layouts = (HISTORY, CHAT_ACTIVITY, WINDOWS_APPS) if sample.member.loose else ()
    return next(filter(None, (layout.missing_column(sample) for layout in layouts)), None)


def refuse_incomplete(export: Export, member: Member) -> None:
    problem = f"looks like Copilot's, but lacks the column {missing_column(Sample(member))!r}."
    advice = "Send the file as it was downloaded."
    export.at(member)
    export.warn(UPLOAD_UNREAD, f"The table {problem}", advice)
    export.advise(ExportUnrecognised(f"The table {member.name!r} {problem} {advice}"))


def read_history(export: Export, member: Member) -> Iterator[Chat]:
    """Titles recur, so a chat is an unbroken block of rows with the same one."""
    titles, guessed = {""}, []
    for block in _blocks(Entries(export, member, HISTORY)):
        if block[0].title in titles:
            guessed.append(block[0].line)
        titles.add(block[0].title)
        yield _chat(_oldest_first(block), export, member)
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
