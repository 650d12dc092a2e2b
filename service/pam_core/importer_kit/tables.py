"""Reads a table row by row, as it was downloaded or as a spreadsheet saved it again."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import lru_cache
from itertools import islice, zip_longest
from typing import NamedTuple

from pam_core.errors import ExportIncomplete
from pam_core.importer_kit.export import Export
from pam_core.importer_kit.log import Place
from pam_core.importer_kit.sample import Sample
from pam_core.importer_kit.warnings import TEXT_REPAIRED, TEXT_TRUNCATED
from pam_core.reporting.rules import encodable
from pam_core.sources import Member
from pam_core.sources.text import UTF8
from pam_core.sources.workbooks import NumberedRows
from pam_core.spec.normal_forms import normalised

_DELIMITERS = ",;\t|"
# In a table of one column, a comma need not be quoted.
_NO_DELIMITER = "\x1f"
_CLOSING_MARKS = '".!?。！？'
_MOST_ROWS_ABOVE_A_HEADER = 20
_NOT_IN_A_KEY = re.compile(r"[\W_]+")
# A spreadsheet saves a truth value in the language of its menus.
_YES = re.compile(
    "true|t|-?1([.,]0+)?|y|yes|wahr|vrai|verdadero|verdadeiro|vero|waar|sant|sann|sand|tosi|prawda"
    "|pravda|igaz|doğru|dogru|adevărat|истина|істина|αληθ[εέ]ς|αληθ[ηή]ς|ja|oui|s[ií]m?|真|是|참"
)
_NO = re.compile(
    "|false|f|0([.,]0+)?|n|no|none|null|nan|falsch|faux|falso|onwaar|falskt?|usann|epätosi|fałsz"
    "|nepravda|hamis|yanl[iı]ş|fals|ложь|хибність|ψευδ[εέηή]ς|nein|non|não|偽|假|否|거짓"
)

# The module's own limit is 131,072 characters, for the whole process. Ours is on the row.
csv.field_size_limit(2**31 - 1)


class Row(NamedTuple):
    line: int
    # By `as_key` of the column's name. Empty cells are left out.
    cells: dict[str, str]


class _Header(NamedTuple):
    line: int
    keys: list[str]
    delimiter: str = ","
    padded: bool = False


def has_columns(sample: Sample, columns: Set[str]) -> bool:
    return bool(columns_of(sample, columns))


def columns_of(sample: Sample, columns: Set[str]) -> list[str]:
    """Give all the columns of a table that has these."""
    header = not (sample.is_json or sample.is_html) and _find_header(sample.glance, columns)
    return header.keys if header else []


def sample_rows(sample: Sample, columns: Set[str]) -> Iterator[Row]:
    """The rows that begin a table. The last may be cut short."""
    if header := _find_header(sample.glance, columns):
        lines = io.StringIO(sample.text, newline=None).readlines()[header.line :]
        for cells in _parse(lines, header):
            yield Row(0, _by_column(cells, header))


def sheet_rows(rows: NumberedRows, columns: Sequence[str]) -> tuple[str, Iterator[Row]]:
    """Give the first of these columns that a workbook's sheet has, or "", and its rows."""
    for number, names in islice(rows, _MOST_ROWS_ABOVE_A_HEADER):
        keys = [as_key(name[:100]) for name in names]
        if column := next((column for column in columns if column in keys), ""):
            header = _Header(number, _distinct(keys))
            return column, (
                Row(line, row)
                for line, cells in rows
                if cells != names and (row := _by_column(cells, header))
            )
    return "", iter(())


class Table:
    """The rows under the header that has these columns. It can be read more than once."""

    def __init__(
        self, export: Export, member: Member, columns: Set[str], *, is_download: bool = True
    ) -> None:
        header = _find_header(Sample(member).glance, columns)
        assert header is not None, "The file was claimed by its columns."
        self._export = export
        self._member = member
        self._header = header
        self._is_download = is_download

    def __iter__(self) -> Iterator[Row]:
        header, limits = self._header, self._export.limits
        last_line, row_bytes, ended, last_character = 0, 0, False, ""

        def lines(stream: io.TextIOBase) -> Iterator[str]:
            nonlocal last_line, row_bytes, ended, last_character
            while line := stream.readline(limits.max_record_bytes + 1):
                last_line, last_character = last_line + 1, line[-1]
                row_bytes += len(line if line.isascii() else line.encode(errors="surrogateescape"))
                if row_bytes > limits.max_record_bytes:
                    raise limits.exceeded("max_record_bytes", "One row has too many bytes")
                if last_line > header.line:
                    yield line if line.isascii() else self._mended(line, last_line)
                else:
                    row_bytes = 0
            ended = True

        first_line = header.line + 1
        stream = self._export.open(self._member, hand_saved=True)
        with io.TextIOWrapper(stream, UTF8, "surrogateescape") as text:
            for cells in _parse(lines(text), header):
                if ended:
                    raise self._unfinished(first_line)
                row = _by_column(cells, header)
                if row and not _repeats(header, cells):
                    if last_character != "\n" and self._is_download:
                        self._check_last_row(first_line, last_character, len(cells))
                    yield Row(first_line, row)
                first_line, row_bytes = last_line + 1, 0

    def _check_last_row(self, line: int, last_character: str, cell_count: int) -> None:
        """A download ends with a line break. An editor may drop that, so more must be amiss."""
        is_whole = last_character in _CLOSING_MARKS and cell_count >= len(self._header.keys)
        if not is_whole:
            self._export.log.warn_once(
                Place(self._member, line=line),
                TEXT_TRUNCATED,
                "The file stops in its last row, without a line break, and may be cut short.",
                "If that row is not whole, later ones are missing too: download the file again.",
            )

    def _mended(self, line: str, number: int) -> str:
        if (mended := encodable(line)) != line:
            place = Place(self._member, line=number)
            message = "Bytes that are not UTF-8 became U+FFFD."
            self._export.log.warn_once(place, TEXT_REPAIRED, message)
        return mended

    def _unfinished(self, line: int) -> ExportIncomplete:
        return ExportIncomplete(
            f"The file {self._member.name!r} ends inside a quoted cell, in the row that begins on "
            f"line {line:,}. It was cut short, or lost a quotation mark: download it again."
        )


def _find_header(text: str, columns: Set[str]) -> _Header | None:
    """Whatever stands above the header, such as a title or a `sep=` line, is no part of it."""
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if not all(column in as_key(line) for column in columns):
            continue
        for delimiter in _DELIMITERS:
            names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            keys = [as_key(name) for name in names]
            if columns <= set(keys):
                delimiter = delimiter if len(keys) > 1 else _NO_DELIMITER
                return _Header(number, _distinct(keys), delimiter, delimiter + " " in line)
    return None


@lru_cache(maxsize=16)
def as_key(name: str) -> str:
    """Spell a name in one way, however it was padded, punctuated or capitalised."""
    return _NOT_IN_A_KEY.sub("", normalised("NFKC", name)).casefold()


def truth_of(cell: str) -> bool | None:
    """Give None for a value that is not known to mean either."""
    value = cell.strip().lower().removeprefix("=").removesuffix("()")
    return True if _YES.fullmatch(value) else False if _NO.fullmatch(value) else None


def _distinct(keys: list[str]) -> list[str]:
    first = {key: index for index, key in reversed(list(enumerate(keys)))}
    return [key if first[key] == index else "" for index, key in enumerate(keys)]


def _parse(lines: Iterable[str], header: _Header) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=header.delimiter, skipinitialspace=header.padded)


def _by_column(cells: list[str], header: _Header) -> dict[str, str]:
    columns = enumerate(zip_longest(header.keys[: len(cells)], cells, fillvalue=""), 1)
    return {key or f"column{n}": cell for n, (key, cell) in columns if cell and not cell.isspace()}


def _repeats(header: _Header, cells: list[str]) -> bool:
    """Files that were joined have their header again."""
    return all(
        not key or as_key(cell[:100]) == key
        for key, cell in zip_longest(header.keys, cells, fillvalue="")
    )
