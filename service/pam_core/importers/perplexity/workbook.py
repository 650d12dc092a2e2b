"""The workbook of the official export, or one of its sheets saved as CSV.

Sheets are told by their columns. Those with the e-mail address and the billing give only the
account's id.
"""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

from pam_core.errors import UnreadableArchive
from pam_core.importer_kit import Account, Chat, Export, ImportedMemory, Record, Sample, Snapshot
from pam_core.importer_kit.fields import Fields, peek, take
from pam_core.importer_kit.lenient_json import embedded_json
from pam_core.importer_kit.tables import Row, Table, as_key, has_columns, sheet_rows, truth_of
from pam_core.importer_kit.warnings import RECORD_SKIPPED, TEXT_TRUNCATED, TIME_GUESSED
from pam_core.importer_kit.written_times import read_time
from pam_core.importers.perplexity.threads import chat_of
from pam_core.sources import Member
from pam_core.sources.workbooks import find_in_workbook
from pam_schemas.documents import MemoryType

Cells = dict[str, str]

# How a missing value is spelt once it has been turned into a string.
_NOTHING = ("", "none", "null", "nan")
_NAMES_ITS_SUBJECT = re.compile(r"(?:(?:the )?user|i|my|you|your)\b", re.IGNORECASE)
_OPAQUE = re.compile(r"[\da-f-]{16,}|\d+", re.IGNORECASE)
# By the first step of a key.
_TYPES: dict[str, MemoryType] = {
    "summary": "context",
    "demographics": "identity",
    "identity": "identity",
    "preference": "preference",
    "preferences": "preference",
    "goals": "goal",
    "projects": "project",
    "relationships": "relationship",
    "skills": "skill",
}
# By column: the type, and the words without which the value would say nothing.
_PROFILE: dict[str, tuple[MemoryType, list[str]]] = {
    "bio": ("identity", []),
    "occupation": ("identity", ["Occupation"]),
    "companyname": ("identity", ["Company"]),
    "questionsanswers": ("identity", []),
    "answerstylingpreferences": ("instruction", []),
}
_THREAD_COLUMN = re.compile(rb">\s?OUTPUT[_ ]STR\s?<", re.IGNORECASE)
_MEMORY_COLUMN = re.compile(rb">\s?(?:MEMORY[_ ]KEY|ANSWER_STYLING_PREFERENCES)\s?<", re.IGNORECASE)
_FILE_NAME = re.compile(r"user-data-\d.*\.xlsx")
_THREAD_COLUMNS, _MEMORY_COLUMNS = {"title", "outputstr"}, {"memorykey", "memoryvalue"}
_PRIVATE_SHEETS = (
    *("userprofile", "userpreferences", "subscriptiondetails"),
    *("accountinformation", "notificationsettings"),
)
_CUT_ANSWER = re.compile(r'"answer"\s*:\s*"((?:[^"\\]|\\u[\da-fA-F]{4}|\\[^u])*+)')


def _remembered(cells: Cells, export: Export) -> Iterator[ImportedMemory]:
    """A row without a key can hold a whole profile, as JSON."""
    flags = [truth_of(cells.pop(column, "")) for column in ("isdeleted", "isforgotten")]
    if True in flags:
        export.skip("memories", "it was deleted or forgotten")
        return
    if None in flags:
        problem = "A memory was left out, since its row does not tell whether it was deleted."
        export.skip_unreadable("memories", problem)
        return
    value, key = cells.pop("memoryvalue", ""), cells.get("memorykey", "")
    if truth_of(cells.pop("isinvisible", "")):
        cells["isinvisible"] = "TRUE"
    steps = [step for step in re.split("[./]", key) if step and not _OPAQUE.fullmatch(step)]
    facts = list(_facts(_parsed(value), steps))
    if not facts:
        export.skip("memories", "the text is empty")
    for path, text in facts:
        kind = _TYPES.get(path[0].strip().lower(), "fact") if path else "fact"
        yield ImportedMemory(_labelled(path, text), kind, raw=cells, snapshot=Snapshot("memory"))
        cells = {}  # The row's other cells are kept once.


def _profile(cells: Cells, export: Export) -> Iterator[ImportedMemory]:
    """The other columns, such as coordinates and the date of birth, stay out."""
    for column, (kind, label) in _PROFILE.items():
        for path, text in _facts(_parsed(cells.get(column, "")), label):
            yield ImportedMemory(
                _labelled(path, text),
                kind,
                method="explicit_user_input",
                raw={"source": column},
                snapshot=Snapshot(column),
            )


def _collection(cells: Cells, export: Export) -> Iterator[ImportedMemory]:
    title, description = cells.get("title", "").strip(), cells.get("description", "").strip()
    if description.lower() in _NOTHING:
        export.skip("collections", "it has no description")
        return
    yield ImportedMemory(
        f"{title}: {description}" if title else description,
        "project",
        method="explicit_user_input",
        raw={"collectionid": cells["collectionid"]} if "collectionid" in cells else {},
    )


def _parsed(text: str) -> Any:
    value = embedded_json(text) if text.lstrip().startswith(("{", "[")) else None
    return text if value is None else value


def _facts(value: Any, path: list[str]) -> Iterator[tuple[list[str], str]]:
    """Give each value with the keys above it. An object in a list stays whole."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _facts(item, [*path, key[:100]])
    elif isinstance(value, list):
        for item in value:
            if text := "; ".join(_labelled(*fact) for fact in _facts(item, [])):
                yield path, text
    elif (text := str(value).strip()).lower() not in _NOTHING:
        yield path, text


def _labelled(path: list[str], text: str) -> str:
    """A key such as `family.sister` may be all that says whom or what its value is about."""
    if not path or path == ["summary"] or _NAMES_ITS_SUBJECT.match(text):
        return text
    label = ", ".join(step.replace("_", " ").strip() for step in path)[:200]
    return f"{label[:1].upper()}{label[1:]}: {text}"


# By a column that only its sheet has.
_READERS: dict[str, Callable[[Cells, Export], Iterator[ImportedMemory]]] = {
    "memoryvalue": _remembered,
    "bio": _profile,
    "answerstylingpreferences": _profile,
    "collectionid": _collection,
}


def has_threads(sample: Sample) -> bool:
    return _holds(sample, _THREAD_COLUMN, _THREAD_COLUMNS)


def has_memories(sample: Sample) -> bool:
    """The name counts too, so that a damaged or locked workbook is not passed over in silence."""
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
        export.refuse(member, "The workbook is damaged or locked.", str(error), error)
    for key in threads:
        yield _thread(threads[key], member, export)


def _rows(member: Member, export: Export) -> Iterator[tuple[str, Row]]:
    """Give each row with the column by which its sheet is known."""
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
    if isinstance(output, dict) and (peek.text(output, "answer") or not output.get("answer")):
        streamed = "".join(take.texts(output, "chunks"))
        return output | {"answer": peek.text(output, "answer") or streamed}
    if output is not None:
        unknown = {"output": output}
        return {"answer": take.unknown(unknown, "OUTPUT_STR", export), **unknown}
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
