"""An assistant's answer to "list what you remember about me", pasted into a file.

A model wrote it, so it has no fixed grammar: usually headings and `[date] - text` lines in a code
block, with a remark before and after.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache

from babel.dates import get_month_names

from pam_core.exports import Export, Fact, FileKind, Importer, Sample
from pam_core.exports.memory_text import Entry, split_entries, type_named_by
from pam_core.exports.warnings import TIME_GUESSED
from pam_schemas.catalogue import Generation, ImporterInfo

ANSWER = Generation("pasted-text-importer/2026.03", "Text in any list or paragraph form", "reports")

_FENCE = re.compile(r"^[ \t]*(?:```|~~~)[\w ]*$", re.MULTILINE)
_SEPARATOR = r"\s*[-–—:.]?\s*"
_DATED = re.compile(
    rf"\**[\[(](?P<enclosed>[^\[\]()\n]{{1,40}})[\])]\**{_SEPARATOR}"
    r"|(?P<bare>[\w ,./-]{4,24}?)(?:\s+[-–—]|:)\s+"
)
_NO_DATE = re.compile(r"unknown|undated|no date|n/?a|date\b.*|not (available|known)|\?+", re.I)
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.](\d\d?|XX|\?\?)(?:[-/.](\d\d?|XX|\?\?))?)?", re.I)
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})")
_SPELLED = re.compile(r"(?:(\d\d?)\w{0,2}\.? )?([^\W\d]+)\.?(?: (\d\d?)\w{0,2})?,? (\d{4})")
_REMARK = re.compile(
    r"\b(here (is|are)|here['’]s|complete (set|list)|nothing else|let me know|that['’]s (all|every)"
    r"|this is (all|every)|I (have|remember|hold|can|don['’]t)|would you like)\b",
    re.IGNORECASE,
)
_COMMENTARY = "it is the assistant's remark, not a memory"


def _is_text(sample: Sample) -> bool:
    named_otherwise = sample.member.name.lower().endswith((".csv", ".js"))
    return bool(sample.glance.strip()) and not (sample.is_json or sample.is_html or named_otherwise)


TEXT = FileKind(_is_text, ANSWER)


def read(export: Export) -> Iterator[Fact]:
    for member in export.files(TEXT):
        for entry in _entries(export.read_text(member), export):
            yield _fact(entry, export)


def _entries(text: str, export: Export) -> Iterator[Entry]:
    sections = _FENCE.split(text)
    has_fence = len(sections) > 1
    # Outside a code block, only list items are memories.
    entries = [
        (entry, has_fence and index % 2 == 0)
        for index, section in enumerate(sections)
        for entry in split_entries(section, by_line=_has_short_lines(section))
    ]
    has_list = any(entry.listed for entry, _ in entries)
    for position, (entry, outside) in enumerate(entries):
        at_edge = position in (0, len(entries) - 1) and has_list and not has_fence
        if not entry.listed and (outside or (at_edge and _REMARK.search(entry.text))):
            export.skip("memories", _COMMENTARY)
        else:
            yield entry


def _has_short_lines(text: str) -> bool:
    """Whether each line stands alone, as opposed to paragraphs that an editor has wrapped."""
    return not any(line[:1].islower() for line in text.splitlines()) or "\n\n" not in text.strip()


def _fact(entry: Entry, export: Export) -> Fact:
    fact = Fact(entry.text, type_named_by(entry.heading), method="manual", tags=[entry.heading])
    if entry.heading:
        fact.raw["heading"] = entry.heading
    found = _DATED.match(entry.text)
    if found and found.end() < len(entry.text):
        spelling = (found["enclosed"] or found["bare"]).strip()
        fact.created = _date(spelling, export)
        if fact.created:
            fact.raw["date"] = spelling
        if fact.created or _NO_DATE.fullmatch(spelling):
            fact.content = entry.text[found.end() :]
    return fact


def _date(text: str, export: Export) -> datetime | None:
    with suppress(ValueError, KeyError):
        if found := _YEAR_FIRST.fullmatch(text):
            return _day(*found.groups())
        if found := _SPELLED.fullmatch(text):
            return _day(found[4], str(_months()[found[2].lower()]), found[1] or found[3])
        if found := _YEAR_LAST.fullmatch(text):
            first, second = int(found[1]), int(found[2])
            if first != second and max(first, second) <= 12:
                export.warn(TIME_GUESSED, "A date could be read two ways; its year alone is used.")
                return _day(found[3], None, None)
            return _day(found[3], str(min(first, second)), str(max(first, second)))
    return None


def _day(year: str, month: str | None, day: str | None) -> datetime | None:
    """None for a year before assistants had memory, which belongs to the fact itself."""
    month_number, day_number = (int(n) if n and n.isdigit() else 1 for n in (month, day))
    return datetime(int(year), month_number, day_number, tzinfo=UTC) if year >= "2022" else None


@cache
def _months() -> dict[str, int]:
    return {
        name.lower().rstrip("."): number
        for locale in ("pt", "es", "fr", "de", "en_GB", "en")
        for width in ("abbreviated", "wide")
        for number, name in get_month_names(width, locale=locale).items()
    }


IMPORTER = Importer(
    info=ImporterInfo(
        provider=None,
        name="Pasted memory text",
        how_to_export=(
            'Ask the assistant: "List everything you remember about me in one code block, one '
            "entry per line as [date] - text, under the headings Instructions, Identity, Projects "
            'and Preferences." Save its answer as a text file, and send it with `provider`.'
        ),
        keeps="Each entry as a memory, with its date, typed by its heading.",
        lacks="Whatever the assistant left out of its answer.",
        generations=[ANSWER],
    ),
    kinds=(TEXT,),
    read=read,
)
