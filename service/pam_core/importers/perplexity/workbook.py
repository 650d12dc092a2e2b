"""The workbook of the official export, or one of its sheets saved as CSV.

Sheets are told by their columns. Those with the e-mail address and the billing give only the
account's id.
"""

import re
from collections.abc import Callable, Iterator
from datetime import datetime

from pam_core.errors import UnreadableArchive
from pam_core.importer_kit import Account, Chat, Export, ImportedMemory, Record, Sample
from pam_core.importer_kit.content import take_unknown
from pam_core.importer_kit.fields import Fields, take_texts, text_at
from pam_core.importer_kit.lenient_json import embedded_json
from pam_core.importer_kit.tables import Row, Table, as_key, has_columns, sheet_rows
from pam_core.importer_kit.warnings import (
    RECORD_SKIPPED,
    TEXT_TRUNCATED,
    TIME_GUESSED,
    UPLOAD_UNREAD,
)
from pam_core.importer_kit.written_times import read_time
from pam_core.importers.perplexity import memories
from pam_core.importers.perplexity.memories import Cells
from pam_core.importers.perplexity.threads import chat_of
from pam_core.sources import Member
from pam_core.sources.workbooks import find_in_workbook

_THREAD_COLUMN = re.compile(rb">\s?OUTPUT[_ ]STR\s?<", re.IGNORECASE)
_MEMORY_COLUMN = re.compile(rb">\s?(?:MEMORY[_ ]KEY|ANSWER_STYLING_PREFERENCES)\s?<", re.IGNORECASE)
_FILE_NAME = re.compile(r"user-data-\d.*\.xlsx")
_THREAD_COLUMNS, _MEMORY_COLUMNS = {"title", "outputstr"}, {"memorykey", "memoryvalue"}
# By a column that only its sheet has.
_READERS: dict[str, Callable[[Cells, Export], Iterator[ImportedMemory]]] = {
    "memoryvalue": memories.remembered,
    "bio": memories.profile,
    "answerstylingpreferences": memories.profile,
    "collectionid": memories.collection,
}
_PRIVATE_SHEETS = (
    *("userprofile", "userpreferences", "subscriptiondetails"),
    *("accountinformation", "notificationsettings"),
)
_CUT_ANSWER = re.compile(r'"answer"\s*:\s*"((?:[^"\\]|\\u[\da-fA-F]{4}|\\[^u])*+)')


def has_threads(sample: Sample) -> bool:
    return _holds(sample, _THREAD_COLUMN, _THREAD_COLUMNS)


def has_memories(sample: Sample) -> bool:
    """By its name too, so that one that is damaged or locked is not passed over in silence."""
    named = _FILE_NAME.fullmatch(sample.member.name)
    return bool(named) or _holds(sample, _MEMORY_COLUMN, _MEMORY_COLUMNS)


def _holds(sample: Sample, in_xml: re.Pattern[bytes], in_csv: set[str]) -> bool:
    return has_columns(sample, in_csv) or bool(find_in_workbook(sample.member, in_xml))


def read_workbook(member: Member, export: Export) -> Iterator[Record]:
    threads = export.spooled_groups(Row)
    account = None
    try:
        for sheet, (line, cells) in _rows(member, export):
            export.at(member, sheet, line)
            if (user_id := cells.pop("userid", "").strip()) and not account:
                yield Account(account := user_id)
            if sheet == "outputstr":
                threads.put(cells.get("uuid", "").strip() or line, Row(line, cells))
            elif sheet in _READERS:
                yield from _memories(sheet, cells, export)
    except UnreadableArchive as error:
        export.at(member)
        export.warn(UPLOAD_UNREAD, "The workbook is damaged or locked.", str(error))
        export.advise(error)
    for key in threads:
        yield _thread(threads[key], member, export)


def _rows(member: Member, export: Export) -> Iterator[tuple[str, Row]]:
    """Each row, with the column by which its sheet is known."""
    for columns, sheet in ((_THREAD_COLUMNS, "outputstr"), (_MEMORY_COLUMNS, "memoryvalue")):
        if has_columns(Sample(member), columns):
            yield from ((sheet, row) for row in Table(export, member, columns))
            return
    for name, cells in export.sheets(member):
        sheet, rows = sheet_rows(cells, ("outputstr", *_READERS, "userid"))
        yield from ((sheet, row) for row in rows)
        if sheet in ("", "userid"):
            export.at(member)
            export.skip("sheets", "it holds neither memories nor threads")
            if as_key(name) not in _PRIVATE_SHEETS:
                export.warn(RECORD_SKIPPED, "A sheet of the workbook is of an unknown kind.")


def _memories(sheet: str, cells: Cells, export: Export) -> Iterator[ImportedMemory]:
    created = _take_time(cells, export, "firstcreatedat", "created")
    updated = _take_time(cells, export, "lastupdatedat", "updated")
    for memory in _READERS[sheet](cells, export):
        memory.created, memory.updated = created, updated
        yield memory


def _thread(rows: list[Row], member: Member, export: Export) -> Chat:
    """The title is the question."""
    entries = []
    times: list[datetime] = []
    thread_id = rows[0].cells.get("uuid", "").strip()
    for line, cells in rows:
        export.at(member, "outputstr", line)
        cells.pop("uuid", None)
        created = _take_time(cells, export, "created")
        times += filter(None, [created, _take_time(cells, export, "updated")])
        entry = _output(cells.pop("outputstr", ""), export) | {"query": cells.pop("title", "")}
        entries.append(entry | cells | {"created_at": created and created.isoformat()})
    chat = chat_of({"context_uuid": thread_id}, entries, export)
    chat.created, chat.updated = min(times, default=None), max(times, default=None)
    return chat


def _output(text: str, export: Export) -> Fields:
    output = embedded_json(text) if text.lstrip().startswith(("{", "[")) else None
    if isinstance(output, dict) and (text_at(output, "answer") or not output.get("answer")):
        streamed = "".join(take_texts(output, "chunks"))
        return output | {"answer": text_at(output, "answer") or streamed}
    if output is not None:
        unknown = {"output": output}
        return {"answer": take_unknown(unknown, "OUTPUT_STR", export), **unknown}
    if text.startswith("{") and (cut := _CUT_ANSWER.search(text)):
        export.warn(TEXT_TRUNCATED, "An answer's cell is cut short; one holds 32,767 characters.")
        rest = text[: cut.start()] + text[cut.end() :]
        return {"answer": embedded_json(f'"{cut[1]}"') or cut[1], "outputstr": rest.strip('{"')}
    return {"answer": text}


def _take_time(cells: Cells, export: Export, *columns: str) -> datetime | None:
    """Times have no zone. A spelling that leaves any doubt stays among the cells."""
    for column in columns:
        if written := read_time(cells.get(column, "")):
            if written.is_ambiguous:
                export.warn(TIME_GUESSED, "A date can be read two ways; the month was put first.")
            else:
                del cells[column]
            return written.pick(day_first=False)
    return None
