"""Finds the headings that are not written with #: in bold, as a banner, numbered, or plain."""

import re

from pam_core.importer_kit.memory_text import phrases
from pam_core.importer_kit.memory_text.block import BANNER, SUBTITLE, TITLE, Block, Form
from pam_core.importer_kit.memory_text.wording import (
    as_label,
    ends_in_colon,
    ends_sentence,
    has_heading_word,
    is_category,
    is_known,
    is_label,
    is_statement,
    length_of,
    names_someone,
    starts_with,
    type_named_by,
)

_EMPHASIS = re.compile(r"[^\w*]{0,4}(\*\*\*|\*\*|__|\*|_)(?!\s)([^*_\n]{1,120})\1[:：]?")
_BANNER = re.compile(r"[=─━═-]{2,40}+ ?([^=\n]{1,80}?) ?[=─━═-]{2,40}")
_BRACKETED = re.compile(r"【([^【】\n]{1,40})】|\[([^\[\]\n]{1,40})\]")
_NOTHING = Block("", "heading")


def emphasised(text: str) -> int:
    """The level of a line that is all in bold or all in italics; else 0."""
    found = _EMPHASIS.fullmatch(text)
    return 0 if not found else SUBTITLE if len(found[1]) == 1 else TITLE


def mark_headings(blocks: list[Block]) -> None:
    blocks = [block for block in blocks if not block.skipped]
    around = list(zip([_NOTHING, *blocks], blocks, [*blocks[1:], _NOTHING], strict=False))
    for _, block, after in around:
        if block.kind == "text":
            _mark_by_form(block, after)
    _mark_numbered(around)
    _mark_plain(around)


def _make_heading(block: Block, level: int, form: Form = "plain") -> None:
    block.kind, block.level, block.form = "heading", level, form


def _mark_by_form(block: Block, after: Block) -> None:
    text, level = block.text, emphasised(block.text)
    bracketed = _BRACKETED.fullmatch(text)
    if banner := _BANNER.fullmatch(text):
        block.text = banner[1]
        _make_heading(block, BANNER)
    elif bracketed and (bracketed[1] or is_known(bracketed[2])):
        block.text = bracketed[1] or bracketed[2]
        _make_heading(block, TITLE, "brackets")
    elif (level or ends_in_colon(text)) and is_category(as_label(text)):
        _make_heading(block, level or TITLE, "emphasis" if level else "colon")
    elif level and not ends_in_colon(text):
        is_sentence = ends_sentence(text) and after.kind == "text"
        if not is_sentence:
            _make_heading(block, level, "emphasis")


def _mark_numbered(around: list[tuple[Block, Block, Block]]) -> None:
    """In "1. Travel", "2. Music" there is no heading, unless one of them has something under it."""
    numbered = [
        (block, after)
        for _, block, after in around
        if block.kind == "numbered" and block.indent < 2 and is_category(as_label(block.text))
    ]
    if any(
        after.kind in ("bullet", "marked", "text") and _is_under(after) for _, after in numbered
    ):
        for block, _ in numbered:
            _make_heading(block, TITLE)


def _is_under(block: Block) -> bool:
    return block.listed or block.indent > 0 or not block.after_gap


def _mark_plain(around: list[tuple[Block, Block, Block]]) -> None:
    """A heading that was copied from a screen is told by its place, and by its words if need be."""
    has_gaps = any(b.after_gap and b.kind == "text" and is_known(b.text) for _, b, _ in around[1:])
    unsure: list[tuple[Block, Block]] = []
    known_in_capitals: set[bool] = set()
    runs_on = False
    for before, block, after in around:
        if block.kind != "text":
            runs_on = ends_in_colon(block.text) and block.listed
        elif not is_label(block.text) or ends_in_colon(block.text) or after is _NOTHING:
            continue
        elif is_known(block.text):
            if _stands_as_heading(before, block, after, has_gaps=has_gaps):
                _make_heading(block, TITLE)
                known_in_capitals.add(block.text.isupper())
                runs_on = False
        elif _heads_a_person(before, block, after):
            _make_heading(block, TITLE)
        elif block.after_gap and not (runs_on or ends_in_colon(before.text) or after.after_rule):
            if after.listed and (after.kind != "marked" or _is_title(block.text)):
                _make_heading(block, TITLE)
            elif after.kind == "text" and not after.after_gap and before.kind != "heading":
                unsure.append((block, after))
    above_sentences = [block for block, after in unsure if ends_sentence(after.text)]
    for block, after in unsure:
        is_like_known = block.text.isupper() in known_in_capitals and _is_title(block.text)
        if is_like_known or (len(above_sentences) > 1 and ends_sentence(after.text)):
            _make_heading(block, TITLE)


def _stands_as_heading(before: Block, block: Block, after: Block, *, has_gaps: bool) -> bool:
    """A word such as "Travel" can as well be one of the entries under "Interests"."""
    names_a_type = type_named_by(block.text) != "fact"
    is_first = before is not _NOTHING and (before.kind == "heading" or _leads_in(before))
    if not (block.after_gap or before is _NOTHING) and after.after_gap and not before.listed:
        return False
    if after.listed or (names_a_type and length_of(block.text) > 1):
        return True
    if after.kind == "heading":
        return block.after_gap and names_a_type and not is_first
    if is_first:
        return block.after_gap and not is_label(after.text)
    if block.after_gap or before is _NOTHING:
        return names_a_type or not after.after_gap or not is_label(after.text)
    is_in_a_list = not before.listed and is_label(before.text)
    return not is_in_a_list or (names_a_type and not has_gaps and not is_known(after.text))


def _heads_a_person(before: Block, block: Block, after: Block) -> bool:
    if not block.after_gap or after.after_gap or ends_in_colon(before.text):
        return False
    return _names_a_person(block.text) and not _names_a_person(after.text)


def _names_a_person(text: str) -> bool:
    """The headings "My sister" and "Sister Odile" name a person, and "Two cats" does not."""
    is_owned = starts_with(phrases.USER_NAMED, text) or (" " in text and text.istitle())
    return is_owned and length_of(text) <= 3 and names_someone(text) and not is_statement(text)


def _leads_in(block: Block) -> bool:
    return ends_in_colon(block.text) and is_label(block.text)


def _is_title(text: str) -> bool:
    """Tell whether it looks more like a heading than like an entry such as "Likes oolong"."""
    is_cased_so = " " not in text or text.istitle() or text.isupper()
    return (is_cased_so and length_of(text) <= 4) or has_heading_word(text.rpartition(" ")[2])
