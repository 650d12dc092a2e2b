"""The date, or the word for having none, with which an entry begins."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from pam_core.importer_kit import Export
from pam_core.importer_kit.memory_text import Block, languages
from pam_core.importer_kit.memory_text.wording import (
    ends_in_colon,
    has_word,
    is_label,
    is_one_of,
    is_statement,
)
from pam_core.importer_kit.warnings import TIME_GUESSED
from pam_core.importer_kit.written_times import read_time

_DATED = re.compile(
    r"[*`]{0,2}[\[(（［【](?P<enclosed>[^\[\]()（）［］【】\n]{0,40})[\])）］】][*`]{0,2}"
    r"\s*+(?P<separator>[-–—－:：.|]?)\s*+"
    r"|\*{0,2}(?P<bare>[\w ,./-]{2,24}?)\*{0,2}(?:(?:\s[-–—|]|:\*{0,2})\s++|[：\t])"
)
_PARTIAL_DATE = re.compile(
    r"~?(\d{4})(?:[-/.年년] ?(?:(\d\d?)[月월]?|XX|\?\?)?)?(?:[-/.](?:XX|\?\?))?", re.I
)
_ISO_DATE = re.compile(r"(?<!\d)\d{4}-\d\d(?:-\d\d)?(?!\d)")
_BLANK_DATE = re.compile(r"[?\s–—-]*|[XY?]{4}(-[XMD?]{2}){0,2}", re.I)
# It stays in the text, which without it would state what is not so, or not yet.
_CHECKBOX = re.compile(r"\[ ?\]\s*")
# An earlier date is from before assistants had memory, and belongs to the fact itself.
_FIRST_YEAR = 2022
# A later date may lie ahead, and so stays in the text. The clock is not asked, since the same file
# must always give the same memories.
_KNOWN_PAST = datetime(2027, 1, 1, tzinfo=UTC)


def take_dates(blocks: list[Block], export: Export) -> None:
    """Move each block's date out of its text. A line with one is an entry, bullet or not."""
    prefixed = [
        (block, found)
        for block in blocks
        if block.kind not in ("heading", "code") and (found := _DATED.match(block.text))
        if found.end() < len(block.text) and not _CHECKBOX.fullmatch(found[0])
    ]
    among_events = _among_events(blocks)
    times = [date_in(_spelling(f), export, among_words=f["bare"] is None) for _, f in prefixed]
    saved = (time for time, (_, f) in zip(times, prefixed, strict=True) if time and not f["bare"])
    latest = max([_KNOWN_PAST, *saved])
    for (block, found), time in zip(prefixed, times, strict=True):
        if time and (block in among_events or _dates_an_event(found, time, latest)):
            block.kind = block.kind if block.listed else "marked"
        else:
            block.created = time
    has_dates = any(block.created and found["enclosed"] for block, found in prefixed)
    undated = {
        block
        for block, found in prefixed
        if not block.created and _means_no_date(found, among_dates=has_dates)
    }
    for block, found in prefixed:
        if block.created or block in undated:
            block.text = block.text[found.end() :]
            is_plain = block in undated and _is_known_marker(_spelling(found))
            block.details["date"] = None if is_plain else _spelling(found)
        if block.kind == "text" and ("date" in block.details or found["separator"]):
            # Where even an entry without a date is marked, an unmarked line starts none.
            block.kind, block.runs_on = "marked", bool(undated)


def _among_events(blocks: list[Block]) -> set[Block]:
    """Find the blocks under a heading or a lead-in such as "Deadlines"."""
    found: set[Block] = set()
    title = None
    for block in blocks:
        is_title = ends_in_colon(block.text) or (not block.listed and is_label(block.text))
        if block.kind == "heading" or (is_title and not _DATED.match(block.text)):
            title = block if has_word(languages.EVENTS, block.text) else None
        elif title and not (title.listed and block.indent <= title.indent):
            found.add(block)
    return found


def _dates_an_event(found: re.Match[str], time: datetime, latest: datetime) -> bool:
    """Tell whether the date is part of the fact, and not the day on which that was saved."""
    if found["bare"] is None:  # Assistants put the day of saving in brackets.
        return False
    if time > latest:
        return True
    if is_statement(text := found.string[found.end() :]):
        return False
    return is_label(text) or has_word(languages.EVENTS, text)


def _spelling(found: re.Match[str]) -> str:
    return (found["enclosed"] or found["bare"] or "").strip()


def _is_known_marker(spelling: str) -> bool:
    return bool(_BLANK_DATE.fullmatch(spelling)) or is_one_of(languages.NO_DATE, spelling)


def _means_no_date(found: re.Match[str], *, among_dates: bool) -> bool:
    spelling = _spelling(found)
    if is_one_of(languages.DATE, spelling):
        return found["bare"] is None
    if _is_known_marker(spelling):
        return True
    # In any other language it is told by standing where the other entries have their dates.
    is_word = spelling.islower() and spelling.replace(" ", "").isalpha()
    return among_dates and is_word and bool(found["separator"])


def date_in(text: str, export: Export, *, among_words: bool) -> datetime | None:
    """With `among_words`, the first date of a range or of "updated 2025-03" counts too."""
    time = _date(text, export)
    if time is None and among_words and (found := _ISO_DATE.search(text)):
        time = _date(found[0], export)
    return time if time and time.year >= _FIRST_YEAR else None


def _date(text: str, export: Export) -> datetime | None:
    if partial := _PARTIAL_DATE.fullmatch(text):
        with suppress(ValueError):
            return datetime(int(partial[1]), int(partial[2] or 1), 1, tzinfo=UTC)
    # Without a year in full, numbers such as "1.2.30" are part of the fact.
    written = read_time(text) if re.search(r"(?<!\d)\d{4}(?!\d)", text) else None
    if written is None:
        return None
    time = written.pick(day_first=True)
    if written.is_ambiguous and time.year >= _FIRST_YEAR:
        export.warn(TIME_GUESSED, "A date could be read two ways; its year alone is used.")
        return datetime(time.year, 1, 1, tzinfo=UTC)
    return time
