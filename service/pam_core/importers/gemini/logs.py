"""Tells Gemini's activity log from those of other Google products, and reads its records.

The HTML log has a card for each record, which is read into the shape of the JSON log. A card's
body is `LABEL PROMPT<br>NOTES<br>DATE<br>REPLY<br>`. Only the reply is live HTML.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import TypeVar
from urllib.parse import unquote

from pam_core.errors import ExportIncomplete
from pam_core.importer_kit import BrokenRecord, Export, Sample
from pam_core.importer_kit.fields import Fields
from pam_core.importer_kit.html_text import (
    addresses_in,
    require_shallow,
    to_markdown,
    to_plain_text,
)
from pam_core.importer_kit.warnings import TIME_GUESSED
from pam_core.importer_kit.written_times import LONGEST_TIME, read_time
from pam_core.importers.gemini import labels
from pam_core.importers.gemini.labels import CHAT_LINK, PRODUCT
from pam_core.sources import Member
from pam_core.sources.streams import chunks

Result = TypeVar("Result")

_PRODUCT_IN_JSON = re.compile(r'"(?:header"\s*:\s*"([^"]*)|products"\s*:\s*\[([^\]]{0,500}))')
_PRODUCT_IN_HTML = re.compile(r"mdl-typography--title[^<>]*>([^<]*)")
_RECORD_KEYS = ("header", "products", "title", "time")
CARD_START = re.compile(r"<div\s{1,20}class=[\"']?outer-cell")
_CARD_START_BYTES = re.compile(CARD_START.pattern.encode())
_LONGEST_START = 64
_CELL = re.compile(r"<div\s+class=[\"']?((?:header|content)-cell[^<>]*)>")
_BREAK = re.compile(r"<br\s*/?>")
_CLOSERS = ("</div>", "</body>", "</html>", "<br>", "<br/>", "<br />", " ", "\t", "\n")
_BLOCK = re.compile(r"<(?:p|h[1-6]|[uo]l|pre|table|hr|blockquote|div)\b")
_CLOCK = re.compile(r"\d[:.]\d\d|\d h \d\d")
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_CAPTION_LABEL = re.compile(r"<b>([^<]*)</b>")
_UPLOAD = re.compile(r"\s*-(?:\s|&nbsp;)+<a\s")
_LONGEST_LABEL = 500

_cached_text = lru_cache(maxsize=64)(to_plain_text)


def is_log(sample: Sample) -> bool:
    """A log that was sent by itself is read whatever it begins with, since it was meant."""
    if sample.is_json:
        keys = [key for key in _RECORD_KEYS if sample.has(key)]
        if len(keys) < 2 or keys[0] not in ("header", "products"):
            return False
        products = _PRODUCT_IN_JSON
    elif sample.is_html and CARD_START.search(sample.text):
        products = _PRODUCT_IN_HTML
    else:
        return False
    named = any(PRODUCT.search(found[0]) for found in products.finditer(sample.text))
    return named or (sample.member.loose and (sample.is_html or sample.has(*_RECORD_KEYS)))


def has_chat_ids(sample: Sample) -> bool:
    return is_log(sample) and bool(CHAT_LINK.search(sample.text.replace("\\/", "/")))


def follows_the_mapping(sample: Sample) -> bool:
    return (sample.has("details.value") or sample.has("userInteractions")) and is_log(sample)


def json_first(logs: list[Member]) -> list[Member]:
    return sorted(logs, key=lambda log: (Sample(log).is_html, -log.size, log.path))


def read_log(
    export: Export, log: Member, read: Callable[[Fields, Export], Iterable[Result]]
) -> Iterator[Result]:
    """Give what `read` makes of each record, newest first and in parallel."""
    if not Sample(log).is_html:
        return export.each([log], read, kind="activities")

    def read_card(data: bytes) -> Iterator[Result]:
        card = export.decode(data)
        if "\r" in card:
            card = card.replace("\r\n", "\n").replace("\r", "\n")
        record = None
        with export.guard("activities"):
            require_shallow(card, export.limits)
            record = _record(card)
        if record is not None:
            doubt = _read_date(record)
            yield from read(record, export)
            if doubt:
                hint = "Each prompt keeps its date as written. An export in JSON has exact times."
                export.log.warn_once(export.place, TIME_GUESSED, doubt, hint)

    return export.in_parallel(_split(export, log), read_card, len)


def _split(export: Export, log: Member) -> Iterator[bytes]:
    """Give each card. The line on which it begins becomes the place of warnings."""
    held, line, in_card = bytearray(), 1, False
    with export.open(log) as stream:
        for chunk in chunks(stream):
            unsearched = max(len(held) - _LONGEST_START, int(in_card))
            held += chunk
            start = 0
            for end in [found.start() for found in _CARD_START_BYTES.finditer(held, unsearched)]:
                if in_card:
                    export.limits.require_record_size(end - start)
                    export.at(log, line=line)
                    yield bytes(held[start:end])
                line += held.count(b"\n", start, end)
                start, in_card = end, True
            del held[:start]
            export.limits.require_record_size(len(held))
    if b"</html>" not in held and held.count(b"</div>") < held.count(b"<div"):
        raise ExportIncomplete(
            f"The file {log.name!r} ends in the middle of a record, which begins on line {line:,}. "
            "The download was cut short: download the export again, and send it unchanged."
        )
    export.at(log, line=line)
    yield bytes(held)


def _record(card: str) -> Fields:
    # Cells are cut apart as text, so that a stray tag in a reply cannot swallow or end one.
    _, *pieces = _CELL.split(card)
    record: Fields = {}
    bodies = []
    for classes, html in zip(pieces[::2], map(_trimmed, pieces[1::2]), strict=True):
        if classes.startswith("header"):
            record["header"] = _label(html).strip()
        elif "caption" in classes:
            record = _caption(html) | record
        elif "text-right" in classes:
            record["attachedFiles"] = [unquote(address) for address in addresses_in(html)]
        else:
            bodies.append(html)
    if not any(bodies):
        raise BrokenRecord("the activity has no text")
    return record | _body("<br>".join(bodies))


def _trimmed(html: str) -> str:
    end = len(html)
    while html.endswith(_CLOSERS, 0, end):
        end = html.rindex("<", 0, end) if html[end - 1] == ">" else end - 1
    return html[:end]


def _label(html: str) -> str:
    """The text of a header or of a line of the caption, which most cards have in common."""
    return _cached_text(html) if len(html) <= _LONGEST_LABEL else to_plain_text(html)


def _caption(html: str) -> Fields:
    """Labelled lists in the account's language: the products, the chat's link, and others."""
    fields: Fields = {"details": [{"url": link[0]} for link in CHAT_LINK.finditer(html)]}
    _, *pieces = _CAPTION_LABEL.split(html)
    for index, (label, section) in enumerate(zip(pieces[::2], pieces[1::2], strict=True)):
        lines = (line for line in _BREAK.split(section) if not CHAT_LINK.search(line))
        if texts := [text for line in lines if (text := _label(line).strip())]:
            if index == 0:
                fields["products"] = texts
            else:
                fields.setdefault("caption", {})[to_plain_text(label).strip(": ")] = texts
    return fields


def _body(html: str) -> Fields:
    head, date, reply = _around_date(html)
    first, *lines = _BREAK.split(head)
    title = to_plain_text(first).lstrip()
    fields: Fields = {"date": date, "safeHtmlItem": [{"html": reply}] if reply.strip() else []}
    if link := "<a" in first and CHAT_LINK.search(" ".join(addresses_in(first))):
        fields["titleUrl"] = link[0]
    may_be_a_canvas = labels.may_name_a_canvas(title) and not reply.strip()
    if may_be_a_canvas or labels.canvas_name(title) is not None:
        rest = "<br>".join(lines)
        document = to_markdown(rest) if _BLOCK.search(rest) else to_plain_text(rest)
        return fields | {"title": title, "subtitles": [{"name": document}]}
    prompt, notes = [title], []
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        # In any language, a short line with a number in it announces the uploads.
        counts_uploads = _UPLOAD.match(following) and len(line) < 40 and re.search(r"\d", line)
        is_note = counts_uploads or "<a " in line or labels.NOTE.fullmatch(line.strip())
        if is_note or labels.label_after(prompt[-1]):
            notes.append(_note(line))
        else:
            prompt.append(to_plain_text(line))
    return fields | {"title": "\n".join(prompt), "subtitles": notes}


def _note(html: str) -> Fields:
    note = {"name": to_plain_text(html).strip()}
    for address in addresses_in(html)[:1]:
        note["url"] = address if "://" in address else unquote(address)
    return note


def _around_date(html: str) -> tuple[str, str, str]:
    """Split a card's body around its date. Prompts and replies can quote dates too."""
    block = _BLOCK.search(html)
    reply_at = block.start() if block else len(html)
    before = [span for span in _lines(html, 0, reply_at) if html[slice(*span)].strip()]
    # A line just before the reply is the date even in a spelling that cannot be read.
    found = next((span for span in before[-1:] if block and _date_like(html, span)), None)
    for spans in (reversed(before), _lines(html, reply_at, len(html))):
        found = found or next((span for span in spans if read_time(_date_like(html, span))), None)
    found = found or next((span for span in before[:0:-1] if _date_like(html, span)), None)
    if found is None:
        return _trimmed(html[:reply_at]), "", html[reply_at:]
    line_break = _BREAK.match(html, found[1])
    reply = html[line_break.end() if line_break else found[1] :]
    return _trimmed(html[: found[0]]), _date_like(html, found), reply


def _lines(html: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for line_break in _BREAK.finditer(html, start, end):
        yield start, line_break.start()
        start = line_break.end()
    yield start, end


def _date_like(html: str, span: tuple[int, int]) -> str:
    """The line's text if it is short and has a year and a clock; otherwise ""."""
    if span[0] == 0 or span[1] - span[0] > 4 * LONGEST_TIME:
        return ""
    line = html[slice(*span)]
    text = "" if "<" in line else to_plain_text(line).strip()
    return text if len(text) <= LONGEST_TIME and _CLOCK.search(text) and _YEAR.search(text) else ""


def _read_date(record: Fields) -> str | None:
    """Give the record its `time`, and tell what is doubtful about it."""
    written = read_time(record["date"])
    if written is None:
        return None
    # Where the month comes first, Google writes its name.
    record["time"] = written.pick(day_first=True).isoformat()
    if written.unclear_zone:
        return f"The time zone {written.unclear_zone} is unknown or has several meanings."
    return (
        "Some dates can be read two ways; the day was put first." if written.is_ambiguous else None
    )
