"""Lines such as `Evidence: User said "...". Date: [2026-02-11].`, which back up and date a fact."""

import re

from pam_core.importer_kit import Export
from pam_core.importer_kit.memory_text import Block, languages
from pam_core.importer_kit.memory_text.wording import ends_sentence, is_one_of
from pam_core.importers.pasted_text.dates import date_in

_LABEL = re.compile(
    r"(?:^|(?<=[.。\"”」)] )|(?<=[。」]))[*_(]{0,2}([^\W\d_]{2,14})[*_]{0,2} ?[:：=]"
)
_CLOSING_DATE = re.compile(
    r"([^\W\d_]{2,8})\*{0,2} ?[:：]\*{0,2} ?\[?([^:：\[\]\n]{2,40}?)\]?[.。*_)]*$"
)
_QUOTATION = re.compile(r"[\"“„«「]")
_TAIL = 80  # characters


def attach_evidence(blocks: list[Block], export: Export) -> list[Block]:
    """The blocks without their evidence lines, which pass into the facts' details."""
    kept: list[Block] = []
    fact: Block | None = None
    evidence: dict[Block, list[str]] = {}
    last_evidence: Block | None = None
    for block in blocks:
        if fact and _backs_up(fact, block, evidence.get(fact, [])):
            evidence.setdefault(fact, []).append(block.text)
            last_evidence = block
            continue
        if fact and last_evidence and block.kind == "text" and block.indent > last_evidence.indent:
            # Copying can leave each fact indented under the evidence of the one before.
            block.indent, block.kind = fact.indent, "marked"
        kept.append(block)
        last_evidence = None
        fact = None if block.kind in ("heading", "code") or block.skipped else block
        if fact and (start := _inline_evidence(block.text)):
            block.text, evidence[block] = block.text[:start].strip(), [block.text[start:]]
    for block, lines in evidence.items():
        block.details.setdefault("evidence", []).extend(lines)
        dates = (date_in(text, export, among_words=True) for text in map(_closing_date, lines))
        block.created = block.created or next(filter(None, dates), None)
    return kept


def _backs_up(fact: Block, block: Block, earlier: list[str]) -> bool:
    if block.kind in ("heading", "code") or block.skipped:
        return False
    found = _LABEL.match(block.text)
    if found is None:
        # The rest of a line that an editor has wrapped.
        is_open = bool(earlier) and not (_closing_date(earlier[-1]) or ends_sentence(earlier[-1]))
        return is_open and block.kind == "text" and not block.after_gap and _is_dated(block.text)
    label = found[1]
    if is_one_of(languages.EVIDENCE, label):
        is_set_apart = block.indent > fact.indent or block.kind != fact.kind or found[0][-1] == "="
        return is_set_apart or _is_dated(block.text) or bool(_QUOTATION.search(block.text))
    if is_one_of(languages.SOURCE + languages.DATE, label):
        is_source = is_one_of(languages.SOURCE, label) and _is_dated(block.text)
        return is_source or (bool(earlier) and block.indent > fact.indent)
    # In any other language: nested, with a quotation, and ending in a date with a label.
    is_quoted = block.indent > fact.indent and bool(_QUOTATION.search(block.text))
    return is_quoted and bool(re.match(r"\d{4}-\d\d", _closing_date(block.text)))


def _closing_date(text: str) -> str:
    found = _CLOSING_DATE.search(text[-_TAIL:])
    is_date = found and (is_one_of(languages.DATE, found[1]) or re.match(r"\d{4}-", found[2]))
    return found[2] if found and is_date else ""


def _is_dated(text: str) -> bool:
    return bool(_closing_date(text))


def _inline_evidence(text: str) -> int:
    """Give the position of evidence that stands on the line of its fact, or else 0."""
    labels = (found for found in _LABEL.finditer(text) if is_one_of(languages.EVIDENCE, found[1]))
    found = next(labels, None)
    return found.start() if found and (_is_dated(text) or found[0].endswith("=")) else 0
