"""An importer's view of the upload: its files, their records, and where to send warnings."""

import io
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from typing import Any, BinaryIO, TypeVar, TypeVarTuple

from pam_core.errors import ExportIncomplete, PamError
from pam_core.importer_kit.json_records import LARGE_RECORD_BYTES, decode_in_pieces, find_records
from pam_core.importer_kit.lenient_json import decode_json
from pam_core.importer_kit.log import ConversionLog, Place
from pam_core.importer_kit.records import Chat, File, ImportedMemory, PreparedChat, Record
from pam_core.importer_kit.sample import FileKind
from pam_core.importer_kit.secrets import holds_secret
from pam_core.importer_kit.spooled_groups import SpooledGroups, Value
from pam_core.importer_kit.warnings import (
    RECORD_SKIPPED,
    SECRET_FOUND,
    TEXT_REPAIRED,
    UPLOAD_UNREAD,
)
from pam_core.limits import Limits
from pam_core.model import Json
from pam_core.processes import in_main_process, map_in_order
from pam_core.reporting.rules import Rule
from pam_core.sources import Member, Source
from pam_core.sources.json_reader import JsonReader, JsonSyntaxError, JsonTruncated, Slice
from pam_core.sources.scratch import Span
from pam_core.sources.streams import chunks, open_pipe
from pam_core.sources.text import UTF8, as_utf8, codec_of, decode_text, not_utf8
from pam_core.sources.workbooks import Sheet

Item = TypeVar("Item")
Result = TypeVar("Result")
More = TypeVarTuple("More")
RecordText = bytes | Span
_Keys = str | tuple[str, ...]
# It finds the records in a file that is not one plain JSON document.
Cut = Callable[[BinaryIO, Limits], Iterable[Slice]]
# It builds a chat, given the file that holds it.
Prepare = Callable[[Chat, Member], PreparedChat]

_SCRIPT_PREFIX = re.compile(rb"\A\s*[\w.$]+\s*=")
# The checksum of a larger file is taken once, and not by each helper that reads its records.
_LARGE_FILE_BYTES = 8 << 20
_LONGEST_LEAD = 1 << 14
# What code raises when data has a shape that it did not foresee.
_SURPRISES = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, RecursionError)


class BrokenRecord(Exception):
    """Raised by an importer, with a reason that quotes no user text, to skip one record."""


class Export:
    def __init__(
        self,
        source: Source,
        claims: Mapping[Member, FileKind],
        log: ConversionLog,
        preparer: Callable[[], Prepare] | None = None,
    ) -> None:
        # Every file of the upload, for finding attachments.
        self.members = source.members
        self.limits = source.runtime.limits
        self._source = source
        self._claims = claims
        self.log, self.advise = log, log.advise
        self._place: Place | None = None
        self._preparer = preparer
        self._warns_of_secrets = False
        self.marked: set[Hashable] = set()

    def read_with(
        self, read: Callable[["Export"], Iterable[Record]], *, warns_of_secrets: bool
    ) -> Iterator[tuple[Record, Place]]:
        """Give each record with the place that is at hand when the importer yields it."""
        assert self._preparer is not None
        self._warns_of_secrets = warns_of_secrets
        for record in read(self):
            if isinstance(record, Chat):
                record = self._prepared(record, self._preparer())
            self._look_for_secrets(record)
            yield record, self.place

    def _prepared(self, chat: Chat, prepare: Prepare) -> PreparedChat:
        self._look_for_secrets(chat)
        return prepare(chat, self.place.member)

    def _look_for_secrets(self, record: Record) -> None:
        if self._warns_of_secrets and holds_secret(record):
            what = {Chat: "conversation", ImportedMemory: "memory"}.get(type(record), "file")
            self.warn(SECRET_FOUND, f"A {what} holds what looks like a key or a password.")

    @in_main_process
    def mark(self, key: Hashable) -> None:
        """Note that a record has named something, so that the rest is known after the last one."""
        self.marked.add(key)

    def silent(self) -> "Export":
        """The same files, for a pass that neither warns nor counts."""
        return Export(self._source, self._claims, ConversionLog())

    def files(self, *kinds: FileKind) -> list[Member]:
        return [member for member, kind in self._claims.items() if kind in kinds]

    def each(
        self,
        members: Iterable[Member],
        read: Callable[[Json, "Export", *More], Iterable[Result]],
        *more: *More,
        kind: str = "conversations",
        inside: _Keys = (),
        deferred: str | None = None,
        cut: Cut | None = None,
    ) -> Iterator[Result]:
        """Give what `read(record, export, *more)` makes of each record, or skip one that fails.

        `read` runs `in_parallel`. It must take the object in the field `deferred` out of the
        record, and pass each of its values through `json_records.loaded`.
        """

        def read_text(text: RecordText) -> list[Result]:
            if (record := self.decode_record(text, kind, deferred)) is not None:
                with self.guard(kind):
                    return list(read(record, self, *more))
            return []

        texts = (text for file in members for text in self.record_texts(file, inside, cut=cut))
        return self.in_parallel(texts, read_text, _size_of)

    def in_parallel(
        self,
        items: Iterable[Item],
        read: Callable[[Item], Iterable[Result]],
        size_of: Callable[[Item], int],
    ) -> Iterator[Result]:
        """Give what `read` makes of each item, in order, using every core.

        `items` is read ahead. `read` may run in a helper process, where it can read files, warn,
        count and mark, but anything else that it changes is lost. Chats come back prepared.
        """
        if self._preparer is None:
            yield from chain.from_iterable(map(read, items))
            return
        prepare = self._preparer()

        def task_for(item: Item) -> tuple[Item, Place, str | None]:
            is_large = self.place.member.size > _LARGE_FILE_BYTES
            return item, self.place, self._source.sha256(self.place.member) if is_large else None

        def work(task: tuple[Item, Place, str | None]) -> list[tuple[Any, Place]]:
            item, self.place, checksum = task
            if checksum:
                self._source.checksums[self.place.member] = checksum
            return [
                (self._prepared(each, prepare) if isinstance(each, Chat) else each, self.place)
                for each in read(item)
            ]

        tasks, processes = map(task_for, items), self._source.runtime.processes
        shared = chain([self, self.log], self.members, self._claims)
        for results in map_in_order(work, tasks, lambda task: size_of(task[0]), processes, shared):
            for result, self.place in results:
                yield result

    def records(
        self,
        *members: Member,
        kind: str = "conversations",
        inside: _Keys = (),
        cut: Cut | None = None,
    ) -> Iterator[Json]:
        """Give the objects in JSON files, as `cut` or else `find_records` finds them."""
        for member in members:
            for text in self.record_texts(member, inside, cut):
                if (record := self.decode_record(text, kind)) is not None:
                    yield record

    def record_texts(
        self, member: Member, inside: _Keys = (), cut: Cut | None = None
    ) -> Iterator[RecordText]:
        """Give the same records for `decode_record`. A very large one waits in scratch space."""
        keys = (inside,) if isinstance(inside, str) else inside
        lead = self._claims[member].json_follows if member in self._claims else None
        try:
            with self.open(member) as stream:
                if cut:
                    for data, offset in cut(stream, self.limits):
                        self._place = Place(member, offset=offset)
                        yield data
                    return
                blanked = _without_lead(stream, lead or _SCRIPT_PREFIX)
                reader = JsonReader(blanked, self.limits, lenient=True)
                found = find_records(reader, self.limits, keys, single=bool(lead))
                for path, (data, offset) in found:
                    self._place = Place(member, path, offset)
                    text = data if len(data) < LARGE_RECORD_BYTES else self._set_aside(data)
                    del data
                    yield text
        except JsonSyntaxError as error:
            self._give_up(member, error)

    def decode_record(
        self, text: RecordText, kind: str, deferred: str | None = None
    ) -> Json | None:
        """The record at hand. None, with a warning, if it is no JSON object."""
        enclosing = len(self.place.path)
        if not isinstance(text, Span):
            return self._decode(text, kind, enclosing)
        scratch = self._source.scratch
        record = decode_in_pieces(scratch, text, self.limits, enclosing, deferred)
        return record or self._decode(scratch.read(*text), kind, enclosing)

    def open(self, member: Member, *, hand_saved: bool = False) -> BinaryIO:
        """The file as UTF-8, which may hold stray bytes. It becomes the place of warnings."""
        self.at(member)
        hand_saved = hand_saved or (member in self._claims and self._claims[member].hand_saved)
        stream, codec = as_utf8(member.open(), codec_of(member.open()) if hand_saved else UTF8)
        if not codec.startswith("utf"):
            self.warn(TEXT_REPAIRED, not_utf8(codec))
        offset = 0

        def pull(size: int) -> bytes:
            nonlocal offset
            data = stream.read(size)
            offset += len(data)
            self.log.reached(member, offset)
            return data

        return open_pipe(pull, stream.close)

    def read_text(self, member: Member) -> str:
        """A whole file that counts as one record, with "\\n" for its line ends."""
        self.limits.require_record_size(member.size)
        with self.open(member) as stream:
            return self.decode(stream.read()).replace("\r\n", "\n").replace("\r", "\n")

    def sheets(self, workbook: Member) -> Iterator[Sheet]:
        self.at(workbook)
        yield from self._source.sheets(workbook)
        self.log.reached(workbook, workbook.size)

    def decode(self, data: bytes) -> str:
        text = decode_text(data)
        if text.doubt:
            self.warn(TEXT_REPAIRED, text.doubt)
        return text.content

    def spooled_groups(self, kind: type[Value]) -> SpooledGroups[Any, Value]:
        return SpooledGroups(self._source.scratch, kind)

    @property
    def place(self) -> Place:
        """The record at hand, to which warnings point."""
        return self._place or Place(next(iter(self._claims)))

    @place.setter
    def place(self, place: Place) -> None:
        self._place = place

    def at(self, member: Member, *path: str | int, line: int | None = None) -> None:
        self._place = Place(member, path, line=line)

    def warn(self, rule: Rule, message: str | None = None, hint: str | None = None) -> None:
        """Warn about the record at hand. Name ids and fields; never quote the user's text."""
        self.log.warn(self._place, rule, message, hint)

    def skip(self, kind: str, reason: str, count: int = 1, name: str | None = None) -> None:
        """Count what is left out on purpose. Without a name, the record at hand stands for it."""
        if count and not name and self._place:
            name = self._place.label()
        self.log.skip(kind, reason, count, name)

    def skip_unreadable(self, kind: str, message: str, count: int = 1) -> None:
        """Warn about records that cannot be read, and count them."""
        self.log.skip_unreadable(self._place, kind, message, count)

    def refuse(self, member: Member, warning: str, hint: str, error: PamError) -> None:
        """Warn that nothing is taken from the file, and offer the error in case that is all."""
        self.at(member)
        self.warn(UPLOAD_UNREAD, warning, hint)
        self.advise(error)

    def unnamed(self, member: Member, name: str = "", provider_id: str | None = None) -> File:
        """Make the record that carries a stored file, unless a message has brought it along."""
        self.at(member)
        return File(name=name or member.name, member=member, provider_id=provider_id)

    @contextmanager
    def guard(self, kind: str = "conversations") -> Iterator[None]:
        """Let a record that cannot be read cost that record and a warning, not the job."""
        try:
            yield
        except BrokenRecord as error:
            self._skip_broken(kind, str(error))
        except _SURPRISES as error:
            self._skip_broken(kind, f"it has an unexpected shape ({type(error).__name__})")

    def _skip_broken(self, kind: str, reason: str) -> None:
        self.skip_unreadable(kind, f"A record of {kind} was skipped: {reason}.")

    def _set_aside(self, data: bytes) -> Span:
        return self._source.scratch.add(chunks(io.BytesIO(data)))

    def _decode(self, data: bytes, kind: str, enclosing: int) -> Json | None:
        try:
            value, mended = decode_json(data)
        except RecursionError:
            raise self.limits.too_deep() from None
        except ValueError:
            self._skip_broken(kind, "it is not valid JSON")
            return None
        self.limits.require_depth(value, enclosing=enclosing)
        if not isinstance(value, dict):
            self._skip_broken(kind, "it is not a JSON object")
            return None
        if mended:
            self.warn(TEXT_REPAIRED, mended)
        return value

    def _give_up(self, member: Member, error: JsonSyntaxError) -> None:
        if isinstance(error, JsonTruncated):
            cause = f"ends in the middle of a record, after {error.offset:,} bytes"
        else:
            cause = f"stops being JSON at byte {error.offset:,} ({error.reason})"
        if member in self._claims and not self._claims[member].companion:
            raise ExportIncomplete(
                f"The file {member.name!r} {cause}. The download was cut short or damaged: "
                "download the export again, and send it unchanged."
            ) from error
        self._place = Place(member, offset=error.offset)
        self.warn(RECORD_SKIPPED, f"The file {cause}, and the rest of it was skipped.")


def _without_lead(stream: BinaryIO, lead: re.Pattern[bytes]) -> BinaryIO:
    """Some exports are scripts that assign the JSON to a name. Blanks keep the offsets true."""
    head = [stream.read(_LONGEST_LEAD)]
    if found := lead.search(head[0]):
        head[0] = b" " * found.end() + head[0][found.end() :]
    return open_pipe(lambda size: head.pop() if head else stream.read(size))


def _size_of(text: RecordText) -> int:
    return text.size if isinstance(text, Span) else len(text)
