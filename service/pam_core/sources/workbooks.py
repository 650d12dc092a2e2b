"""Reads the cells of an Excel workbook, which is a ZIP of XML parts, from memory.

openpyxl parses it, and keeps to no limits. So it gets a copy that our own reader has unpacked, and
pays from one allowance for all that it reads and gives.
"""

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from typing import Any

from pam_core.errors import PamError, UnreadableArchive
from pam_core.limits import MIB, Limits
from pam_core.sources.archives import Entry, packing
from pam_core.sources.budget import Budget
from pam_core.sources.members import Member
from pam_core.sources.streams import chunks
from pam_core.sources.zips import zip_entries

NumberedRows = Iterator[tuple[int, list[str]]]
Sheet = tuple[str, NumberedRows]

_MOST_SEARCHED_BYTES = 64 * MIB
_SEARCH_LIMITS = Limits(max_entries=2000)
_LONGEST_MATCH = 256
# About what each takes in memory, in bytes. Those of the style sheet become large objects.
_TAG_COST, _STYLE_TAG_COST, _ROW_COST, _CELL_COST = 128, 2048, 4, 8
# XML that is parsed takes several times its size. A little is allowed whatever the file's size.
_PARSING_FACTOR, _FREE_COST = 5, 32 * MIB
# How the format spells a character that XML cannot hold, such as a carriage return.
_ESCAPE = re.compile(r"_x(00[01][0-9A-F])_", re.IGNORECASE)


def is_workbook(entries: Iterable[Entry]) -> bool:
    return {"[Content_Types].xml", "xl/workbook.xml"} <= {entry.path for entry in entries}


def find_in_workbook(member: Member, pattern: re.Pattern[bytes]) -> set[bytes]:
    """Search a workbook's XML at little cost. Any other file has no matches."""
    found: set[bytes] = set()
    if member.size > _MOST_SEARCHED_BYTES or packing(member.read(4)) != "zip":
        return found
    left = min(member.size * _SEARCH_LIMITS.max_expansion_ratio, _MOST_SEARCHED_BYTES)
    budget = Budget(_SEARCH_LIMITS)
    budget.uploaded = _SEARCH_LIMITS.max_unpacked_bytes  # `left` bounds what is read here.
    with suppress(PamError):
        parts = _xml_parts(member, budget)
        for part in sorted(parts, key=lambda part: part.size) if is_workbook(parts) else ():
            for piece in _overlapping_chunks(part, left):
                found.update(pattern.findall(piece))
            left -= part.size
    return found


def read_sheets(member: Member, budget: Budget) -> Iterator[Sheet]:
    """Give each sheet's name and rows, with every cell as text. A workbook is one record."""
    import openpyxl

    budget.limits.require_record_size(member.size)
    file = _MeteredFile(budget.limits, member.size)
    with _explaining_damage(member), zipfile.ZipFile(file, "w") as copy:
        for part in _xml_parts(member, budget):
            file.pay(part.size)
            assert part.open is not None
            with part.open() as stream:
                copy.writestr(part.path, data := stream.read())
            if "/worksheets/" not in part.path and "sharedStrings" not in part.path:
                file.pay(data.count(b"<") * _STYLE_TAG_COST)
    warnings.filterwarnings("ignore", module="openpyxl")  # They can quote a cell.
    with _explaining_damage(member):
        # With `data_only`, a text that begins with "=" and was written as a formula is lost.
        workbook = openpyxl.load_workbook(file, read_only=True, keep_links=False)
    for sheet in workbook.worksheets:
        yield sheet.title, _rows(sheet, file, member)


def _xml_parts(member: Member, budget: Budget) -> list[Entry]:
    entries = zip_entries(io.BytesIO(member.read()), member.name, budget)
    parts = {e.path: e for e in entries if e.open and e.path.endswith((".xml", ".rels"))}
    return list(parts.values())


def _overlapping_chunks(part: Entry, limit: int) -> Iterator[bytes]:
    assert part.open is not None
    piece = b""
    with part.open() as stream:
        for chunk in chunks(stream, limit):
            yield (piece := piece[-_LONGEST_MATCH:] + chunk)


def _rows(sheet: Any, file: "_MeteredFile", member: Member) -> NumberedRows:
    sheet.reset_dimensions()  # Some writers state them wrongly, and rows beyond would be lost.
    with _explaining_damage(member):
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            # Rows and cells that the file leaves out are filled in.
            file.pay(_ROW_COST + len(values) * _CELL_COST)
            if values:
                # A long string is stored once, and any number of cells can name it.
                file.pay(sum(len(value) for value in values if isinstance(value, str)))
                yield number, ["" if value is None else _as_text(value) for value in values]


def _as_text(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), str(getattr(value, "text", value)))
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def _explaining_damage(member: Member) -> Iterator[None]:
    try:
        yield
    except PamError:
        raise
    except Exception as error:  # openpyxl has no error of its own for a file that is amiss.
        if isinstance(error.__cause__, PamError):
            raise error.__cause__ from None
        raise UnreadableArchive(
            f"The workbook {member.name!r} is damaged. Send the file as it was downloaded."
        ) from None


class _MeteredFile(io.BytesIO):
    def __init__(self, limits: Limits, packed_size: int) -> None:
        super().__init__()
        self._limits = limits
        self._in_proportion = (
            _FREE_COST + packed_size * limits.max_expansion_ratio * _PARSING_FACTOR
        )
        self._spent = 0

    def pay(self, cost: int) -> None:
        self._spent += cost
        self._limits.require("max_record_bytes", self._spent, "A workbook takes too many bytes")
        if self._spent > self._in_proportion:
            problem = "A workbook unpacks to too many times its own size"
            raise self._limits.exceeded("max_expansion_ratio", problem)

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        self.pay(len(data) + data.count(b"<") * _TAG_COST)
        return data
