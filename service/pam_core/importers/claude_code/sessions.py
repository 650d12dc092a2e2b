"""Sorts the lines of all logs into sessions, and finds out which session each message began in.

A file can hold several sessions, a session can be in several files, and a fork repeats messages.
"""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from operator import attrgetter

from msgspec import Struct

from pam_core.importer_kit import Export
from pam_core.importer_kit.fields import Fields, peek, take
from pam_core.importer_kit.json_records import json_lines
from pam_core.importer_kit.log import Place
from pam_core.importer_kit.timestamps import parse_time
from pam_core.importers.claude_code.messages import TYPED_ANSWERS, answers_typed
from pam_core.model.conversation import to_json
from pam_core.sources import Member
from pam_core.spec.ids import derived_id

BOOKKEEPING = "it is the program's bookkeeping"
RELINKED = "original_parent_id"
_TITLE_FIELDS = {"custom-title": "customTitle", "ai-title": "aiTitle"}
_LINKS = ("type", "uuid", "parentUuid", "timestamp")
_EARLIEST = datetime.min.replace(tzinfo=UTC)


class _Line(Struct, array_like=True, gc=False):
    file_number: int
    offset: int | None
    record: Fields


@dataclass(eq=False)
class Session:
    id: str
    # For a subagent: the session that started it.
    parent: str | None
    says_it_is_a_fork: bool = False
    # Each record's `timestamp`, by its id.
    times: dict[str, object] = field(default_factory=dict)
    # The numbers of the files that hold its lines, and about how many bytes those have.
    files: list[int] = field(default_factory=list)
    size: int = 0


class _Log:
    """Reads one file, and notes what it tells of its sessions."""

    def __init__(self) -> None:
        self.sessions: dict[str, Session] = {}
        self.titles: dict[tuple[str, str], str] = {}
        self.summaries: dict[str, str] = {}

    def read(self, member: Member, export: Export) -> Iterator[tuple[str, Fields]]:
        """Give each record of a conversation, after the id of its session."""
        session_id = member.name.partition(".")[0]
        sidechains: dict[str, str] = {}
        for record in export.records(member, kind="messages", cut=json_lines):
            session_id = take.id(record, "sessionId") or session_id
            kind = peek.text(record, "type")
            if kind in _TITLE_FIELDS:
                self.titles[session_id, kind] = peek.text(record, _TITLE_FIELDS[kind])
            elif kind == "summary":
                self.summaries[peek.text(record, "leafUuid")] = peek.text(record, "summary")
            elif uuid := _identity(record):
                key = _session_of(record, session_id, sidechains)
                if (session := self.sessions.get(key)) is None:
                    parent = None if key == session_id else session_id
                    session = self.sessions[key] = Session(key, parent)
                session.times.setdefault(uuid, record.get("timestamp"))
                session.says_it_is_a_fork |= "forkedFrom" in record
                yield key, record
            else:
                export.skip("log entries", BOOKKEEPING)


class Sessions:
    def __init__(self, members: list[Member], export: Export) -> None:
        self._members = members
        self._export = export
        self._spooled = export.spooled_groups(_Line)
        self._sessions: dict[str, Session] = {}
        self._titles: dict[tuple[str, str], str] = {}
        self._summaries: dict[str, str] = {}
        for number, log in enumerate(export.in_parallel(members, self._survey, attrgetter("size"))):
            self._add(number, log)
        self._copies = Counter(uuid for each in self._sessions.values() for uuid in each.times)
        in_order = sorted(self._sessions.values(), key=self._seniority)
        self.by_id = {each.id: each for each in in_order}
        self.owners = {uuid: each for each in reversed(in_order) for uuid in each.times}

    def records_of(self, session: Session) -> Iterator[Fields]:
        """Give each record once, in the log's order. The one at hand is the place of warnings."""
        lines: dict[str, _Line] = {}
        for line in _linked_past_copies(self._lines_of(session)):
            record = line.record
            first = lines.setdefault(record["uuid"], line).record
            if first is not record:
                self._export.skip("messages", "the same message was already written")
                if len(str(record.get("message"))) > len(str(first.get("message"))):
                    first["message"] = record.get("message")
        for line in lines.values():
            self._export.place = Place(self._members[line.file_number], offset=line.offset)
            yield line.record

    def title_of(self, session: Session) -> str | None:
        named = (self._titles.get((session.id, kind)) for kind in _TITLE_FIELDS)
        own = (uuid for uuid in reversed(session.times) if self.owners[uuid] is session)
        return next(filter(None, [*named, *map(self._summaries.get, own)]), None)

    def _survey(self, member: Member) -> Iterator[_Log]:
        log = _Log()
        deque(log.read(member, self._export), maxlen=0)
        yield log

    def _add(self, number: int, log: _Log) -> None:
        self._titles |= log.titles
        self._summaries |= log.summaries
        # Reading such a file again for each of its sessions would take quadratic time.
        for key, line in self._read_again(number) if len(log.sessions) > 1 else ():
            self._spooled.put((key, number), line)
        for key, part in log.sessions.items():
            session = self._sessions.setdefault(key, Session(key, part.parent))
            session.times |= {id: t for id, t in part.times.items() if id not in session.times}
            session.says_it_is_a_fork |= part.says_it_is_a_fork
            session.files.append(number)
            session.size += self._spooled.size_of((key, number)) or self._members[number].size

    def _read_again(self, number: int) -> Iterator[tuple[str, _Line]]:
        silent = self._export.silent()
        for key, record in _Log().read(self._members[number], silent):
            yield key, _Line(number, silent.place.offset, _lightened(record))

    def _lines_of(self, session: Session) -> Iterator[_Line]:
        limits, size = self._export.limits, 0
        for number in session.files:
            limits.require_record_size(self._spooled.size_of((session.id, number)))
            read_again = (line for key, line in self._read_again(number) if key == session.id)
            for line in self._spooled[session.id, number] or read_again:
                if session.size > limits.max_record_bytes:
                    limits.require_record_size(size := size + len(to_json(line)))
                if line.record["uuid"] in session.times:  # The log may have grown meanwhile.
                    yield line

    def _seniority(self, session: Session) -> tuple[bool, bool, datetime, int, str]:
        """Of sessions that share messages, the original is the one that went on first."""
        own = (time for uuid, time in session.times.items() if self._copies[uuid] == 1)
        went_on = next(filter(None, map(parse_time, own)), _EARLIEST)
        is_subagent = session.parent is not None
        return is_subagent, session.says_it_is_a_fork, went_on, len(session.times), session.id


def _session_of(record: Fields, session_id: str, sidechains: dict[str, str]) -> str:
    if record.pop("isSidechain", None) is not True:
        return session_id
    # Version 1 does not name its subagents, so each is known by its first message.
    uuid, parent = record["uuid"], peek.text(record, "parentUuid")
    agent = sidechains[uuid] = take.id(record, "agentId") or sidechains.get(parent) or uuid
    return f"{session_id}/agent-{agent}"


def _linked_past_copies(lines: Iterable[_Line]) -> Iterator[_Line]:
    """A later `/compact` logs old rows again, and the next row names the last copy as its parent.

    That row really follows the last new one.
    """
    seen: set[tuple[int, str]] = set()
    newest = copy = ""
    for line in lines:
        record = line.record
        if (line.file_number, record["uuid"]) in seen:
            copy = record["uuid"]
        else:
            for key in ("parentUuid", "logicalParentUuid"):
                if copy not in ("", newest) and record.get(key) == copy:
                    record |= {key: newest, RELINKED: copy}
            seen.add((line.file_number, record["uuid"]))
            newest, copy = record["uuid"], ""
        yield line


def _identity(record: Fields) -> str:
    """A message that has lost its id is given one. "" for what is no part of a conversation."""
    if not peek.text(record, "uuid") and record.get("message"):
        record["uuid"] = derived_id(record.get("timestamp"), record["message"])
    return peek.text(record, "uuid")


def _lightened(record: Fields) -> Fields:
    """Drop what only repeats a message, which is most of a log."""
    if peek.text(record, "type") == "progress":
        return {key: record[key] for key in _LINKS if key in record}
    if result := peek.object(record, "toolUseResult"):
        if agent := peek.text(result, "agentId"):
            record["startedAgentId"] = agent
        if answers := answers_typed(result):
            record[TYPED_ANSWERS] = answers
    for key in ("toolUseResult", "wireToolInputs", "rendered"):
        record.pop(key, None)
    return record
