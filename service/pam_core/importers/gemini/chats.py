"""Gathers the log's exchanges into chats: by chat id where there is one, otherwise by time."""

import hashlib
import math
import re
from bisect import bisect
from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import astuple

from pam_core.importer_kit import Chat, Export, Turn
from pam_core.importer_kit.fields import Fields
from pam_core.importer_kit.log import Place
from pam_core.importer_kit.warnings import CONTENT_UNKNOWN, GROUPING_GUESSED
from pam_core.importers.gemini.exchanges import (
    Exchange,
    Said,
    is_gemini,
    names_no_product,
    read_exchanges,
    title_of,
)
from pam_core.importers.gemini.files import StoredFiles
from pam_core.importers.gemini.logs import read_log
from pam_core.reporting.rules import counted
from pam_core.sources import Member
from pam_schemas.documents import Role

_HOUR = 3600
# A longer silence than this ends a chat.
_PAUSE = _HOUR / 2
_LONGEST_GUESSED_CHAT = 1000  # exchanges
_AFTER_ALL = 1e12  # seconds
# Every zone is a number of quarter hours from UTC, and no two are further apart than this.
_ZONE_STEP, _ZONE_RANGE = _HOUR // 4, 26 * _HOUR
_NOT_WORDING = re.compile(r"\W+")


class _Entry(Struct, gc=False):
    exchange: Exchange
    # Seconds since 1970. A record without a time has that of the record above it.
    moment: float
    # The log runs newest first, so among equal times the higher number is the earlier.
    number: int
    log: int
    path: tuple[str | int, ...]
    offset: int | None
    line: int | None


class Chats:
    def __init__(self, export: Export, logs: list[Member], files: StoredFiles) -> None:
        self.saw_gemini = False
        self._export = export
        self._logs = logs
        self._files = files
        self._by_chat = export.spooled_groups(_Entry)
        self._by_hour = export.spooled_groups(_Entry)
        self._timeline: list[tuple[float, str]] = []
        self._seen: dict[bytes, tuple[int, float, list[str]]] = {}
        self._count = 0

    def collect(self, log: int) -> None:
        doubtful = self._export.spooled_groups(_Entry)
        knows_the_language = False
        for entry in self._entries(log):
            knows_the_language |= entry.exchange.has_known_label
            if entry.exchange.may_be_an_event:
                doubtful.put(entry.number, entry)
            else:
                self._spool(entry)
        for number in doubtful:
            if knows_the_language:  # A prompt would have had the label that the others have.
                self._export.skip("activities", "it looks like an event, with no reply or file")
            else:
                self._spool(*doubtful[number])

    def _entries(self, log: int) -> Iterator[_Entry]:
        moment = _AFTER_ALL
        for exchanges in read_log(self._export, self._logs[log], _exchanges_in):
            self.saw_gemini = True
            for exchange in reversed(exchanges):
                moment = exchange.time.timestamp() if exchange.time else moment
                self._count += 1
                _, path, offset, line = astuple(self._export.place)
                yield _Entry(exchange, moment, self._count, log, path, offset, line)

    def __iter__(self) -> Iterator[Chat]:
        self._timeline.sort()
        guessed = 0
        for entries in _runs(self._without_a_chat()):
            guessed += 1
            yield self._chat(None, entries)
        if guessed:
            message = f"Prompts that lie close in time made {counted(guessed, 'conversation')}."
            self._export.warn(GROUPING_GUESSED, message)
        yield from self._export.in_parallel(self._by_chat, self._gather, self._by_chat.size_of)

    def _gather(self, chat_id: str) -> Iterator[Chat]:
        yield self._chat(chat_id, _oldest_first(self._by_chat[chat_id]))

    def _spool(self, entry: _Entry) -> None:
        if entry.exchange.has_unknown_label:
            message = "Some titles have an unknown label, and were kept whole as prompts."
            hint = "They may hold a few words of Google's."
            self._export.log.warn_once(self._place_of(entry), CONTENT_UNKNOWN, message, hint)
        chat_ids = entry.exchange.chat_ids
        if len(self._logs) > 1 and (known_in := self._known_in(entry)) is not None:
            chat_ids = [chat_id for chat_id in chat_ids if chat_id not in known_in]
            if not chat_ids:
                self._export.skip("activities", "another log in the upload has the same record")
                return
        # A branched chat shares its earlier turns with the chat that it came from.
        for chat_id in chat_ids:
            self._by_chat.put(chat_id, entry)
        if chat_ids:
            self._timeline.append((entry.moment, chat_ids[0]))
        else:
            self._by_hour.put(entry.moment // _HOUR, entry)

    def _known_in(self, entry: _Entry) -> list[str] | None:
        """The chats in which an earlier log has this exchange, even if its zone was misread."""
        exchange = entry.exchange
        sides = filter(None, [exchange.prompt, *exchange.replies])
        wording = _NOT_WORDING.sub("", "".join(said.text for said in sides))
        text = f"{math.floor(entry.moment) % _ZONE_STEP} {wording}"
        key = hashlib.blake2b(text.encode(), digest_size=16).digest()
        log, moment, chat_ids = self._seen.setdefault(
            key, (entry.log, entry.moment, exchange.chat_ids)
        )
        return chat_ids if log != entry.log and abs(moment - entry.moment) < _ZONE_RANGE else None

    def _without_a_chat(self) -> Iterator[_Entry]:
        """Give them oldest first. A Canvas has no chat id, and joins the chat that was going on."""
        for hour in sorted(self._by_hour):
            for entry in _oldest_first(self._by_hour[hour]):
                chat_id = None if entry.exchange.prompt else self._chat_near(entry.moment)
                if chat_id is None:
                    yield entry
                    continue
                self._by_chat.put(chat_id, entry)
                self._export.place = self._place_of(entry)
                self._export.warn(GROUPING_GUESSED, "A Canvas joined the chat nearest in time.")

    def _chat_near(self, moment: float) -> str | None:
        index = bisect(self._timeline, (moment, ""))
        neighbours = self._timeline[max(index - 1, 0) : index + 1]
        gaps = [(abs(time - moment), chat_id) for time, chat_id in neighbours]
        return next((chat_id for gap, chat_id in sorted(gaps) if gap <= _PAUSE), None)

    def _chat(self, chat_id: str | None, entries: list[_Entry]) -> Chat:
        chat = Chat(id=chat_id, title=title_of(entry.exchange for entry in entries))
        tail = None
        for entry in entries:
            exchange, place = entry.exchange, self._place_of(entry)
            if exchange.prompt:
                turn = self._turn("user", exchange.prompt, place)
                tail = chat.add(turn, parent=tail, time=exchange.time)
            drafts = [
                chat.add(self._turn("assistant", reply, place), parent=tail, time=exchange.time)
                for reply in exchange.replies
            ]
            tail = drafts[0] if drafts else tail
        self._export.place = self._place_of(entries[0])
        return chat

    def _turn(self, role: Role, said: Said, place: Place) -> Turn:
        files = [self._files.find(stored, place, name) for stored, name in said.files.items()]
        return Turn(role, said.text, files=files, citations=said.citations, raw=said.raw)

    def _place_of(self, entry: _Entry) -> Place:
        return Place(self._logs[entry.log], entry.path, entry.offset, entry.line)


def _exchanges_in(record: Fields, export: Export) -> Iterator[list[Exchange]]:
    """Give one list for a record of Gemini, and none for another product's."""
    if not (is_gemini(record) or names_no_product(record)):
        export.skip("activities", "it belongs to another Google product")
        return
    exchanges = []
    with export.guard("activities"):
        exchanges = read_exchanges(record, export.limits)
        if not exchanges:
            export.skip("activities", "it is an event, such as feedback, and no message")
    yield exchanges


def _oldest_first(entries: list[_Entry]) -> list[_Entry]:
    return sorted(entries, key=lambda entry: (entry.moment, -entry.number))


def _runs(entries: Iterable[_Entry]) -> Iterator[list[_Entry]]:
    run: list[_Entry] = []
    for entry in entries:
        if run and (entry.moment - run[-1].moment > _PAUSE or len(run) == _LONGEST_GUESSED_CHAT):
            yield run
            run = []
        run.append(entry)
    if run:
        yield run
