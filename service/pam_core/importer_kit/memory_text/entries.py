"""Turns nested blocks into entries that are true when read alone."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pam_core.importer_kit.memory_text import languages, phrases
from pam_core.importer_kit.memory_text.block import Block, Entry, merged
from pam_core.importer_kit.memory_text.headings import emphasised
from pam_core.importer_kit.memory_text.wording import (
    as_label,
    ends_in_colon,
    ends_sentence,
    has_subject,
    is_about_the_list,
    is_category,
    is_group,
    is_label,
    is_one_of,
    length_of,
    mentions,
    says_nothing_is_stored,
    sentences,
)

_EMPTY_HEADING = "it is a heading with no memory under it"
_PLACEHOLDER = "it says that nothing is stored"
_STATISTICS = "it is a statistic on the use of the assistant"
# Longer lead-ins are not repeated for each item, but kept with them all as one entry.
_LONGEST_LEAD_INS = 480  # characters
_INHERITED = ("date", "tag")


def entries_of(outermost: list[Block]) -> Iterator[Entry]:
    """Mark as `skipped` the blocks that give no entry and head none."""
    headings = [block for block in outermost if block.kind == "heading"]
    for block in outermost:
        is_title = headings == [block] and mentions(languages.TITLES, block.text)
        yield from _entries(block, Entry(), (), is_title=is_title)


def _entries(
    block: Block, above: Entry, lead_ins: tuple[str, ...], *, is_title: bool = False
) -> Iterator[Entry]:
    headings = (*above.headings, block.category) if block.category else above.headings
    here = Entry("", headings, block.created or above.created, above.details | block.details)
    label = as_label(block.text)
    is_heading = block.kind == "heading" or ends_in_colon(block.text) or is_label(block.text)
    if not block.children:
        yield from _leaf(block, here, lead_ins)
    elif is_one_of(languages.STATISTICS, label):
        for each in _all_of(block):
            each.skipped = _STATISTICS
    elif sum(map(len, (*lead_ins, _split_lead_in(block.text)[1]))) > _LONGEST_LEAD_INS:
        yield _as_one(block, here, lead_ins)
    elif is_heading and (is_title or is_category(label) or _names_the_list(block)):
        # Under a subject, "Goals" tells what the items are to it.
        lead_ins = (*lead_ins, label) if lead_ins else ()
        yield from _under(block, replace(here, headings=(*headings, label)), lead_ins)
    elif _is_one_statement(block):
        yield _as_one(block, here, lead_ins)
    elif block.kind == "heading" or is_label(block.text) or emphasised(block.text):
        yield from _under(block, replace(here, headings=(*headings, label)), (*lead_ins, label))
    else:
        statement, lead_in = _split_lead_in(block.text)
        if statement:
            yield _entry(statement, here, lead_ins)
        yield from _under(block, here, (*lead_ins, lead_in), is_kept=statement == block.text)


def _under(
    block: Block, here: Entry, lead_ins: tuple[str, ...], *, is_kept: bool = False
) -> Iterator[Entry]:
    only, *others = block.children
    if block.kind == "heading" and not others and not only.children and _is_aside(only.text):
        only.skipped = _PLACEHOLDER
    # The parent's other details, such as its evidence, are written once.
    once = here.details
    here = replace(here, details={key: once[key] for key in _INHERITED if key in once})
    for child in block.children:
        for entry in _entries(child, here, lead_ins):
            yield _with_details(entry, once)
            is_kept, once = True, {}
    if not is_kept:
        block.skipped = _EMPTY_HEADING


def _with_details(entry: Entry, details: dict[str, Any]) -> Entry:
    return replace(entry, details=merged(details, entry.details)) if details else entry


def _leaf(block: Block, here: Entry, lead_ins: tuple[str, ...]) -> Iterator[Entry]:
    text, label = block.text, as_label(block.text)
    if block.skipped:
        return
    if block.kind == "heading":
        # "**ADHD**" is an entry, and "## Ohjeet" is an empty section.
        is_section = is_category(label) or is_one_of(languages.ATTITUDES, label)
        may_state = block.level > 6 or length_of(label) > 2
        if may_state and not (
            is_section or _names_the_list(block) or says_nothing_is_stored(label)
        ):
            yield _entry(label, here, lead_ins)
        else:
            block.skipped = _EMPTY_HEADING
    elif not text or _is_placeholder(text, has_subject=bool(lead_ins)):
        block.skipped = _PLACEHOLDER
    elif ends_in_colon(text) and is_label(text):
        block.skipped = _EMPTY_HEADING
    else:
        yield _entry(text, here, lead_ins)


def _entry(text: str, here: Entry, lead_ins: tuple[str, ...]) -> Entry:
    if lead_ins and as_label(text).startswith((f"{lead_ins[-1]} ", f"{lead_ins[-1]}:")):
        lead_ins = lead_ins[:-1]
    text = ": ".join([*lead_ins, text])
    groups = [at for at, heading in enumerate(here.headings) if is_group(heading)]
    if groups and not has_subject(text):
        # "Diabetes" under "Family" is not the user's.
        unsaid = (heading for heading in here.headings[groups[-1] :] if heading not in lead_ins)
        text = ": ".join([*unsaid, text])
    return replace(here, text=text)


def _names_the_list(block: Block) -> bool:
    """The title "What I remember about you" names the list."""
    return block.kind == "heading" and is_about_the_list(block.text)


def _is_one_statement(block: Block) -> bool:
    """Tell whether its children are its own examples, steps or further paragraphs."""
    if block.kind == "heading":
        return False
    kinds = {child.kind for child in block.children}
    first = block.children[0]
    if block.listed and ends_in_colon(block.text) and not is_label(block.text):
        is_flat = first.kind == block.kind and first.indent == block.indent
        return is_flat or kinds == {"numbered"} or first.kind in ("text", "code")
    return first.kind == "code" or (block.listed and first.kind == "text" and first.after_gap)


def _split_lead_in(text: str) -> tuple[str, str]:
    """Split a parent into its own statement, and the words that its items begin with."""
    if not ends_in_colon(text):
        return text, as_label(text).rstrip(".。") if ends_sentence(text) else as_label(text)
    last = sentences(text)[-1]
    statement = text[: text.rfind(last)].strip()
    # A shorter one stays whole, since "She avoids:" needs the sentence before it.
    is_long = len(text) > _LONGEST_LEAD_INS / 2 and statement
    return (statement, as_label(last)) if is_long else ("", as_label(text))


def _all_of(block: Block) -> Iterator[Block]:
    yield block
    for child in block.children:
        yield from _all_of(child)


def _as_one(block: Block, here: Entry, lead_ins: tuple[str, ...]) -> Entry:
    for inner in list(_all_of(block))[1:]:
        block.take_details(inner)
    here = replace(here, details=here.details | block.details)
    return _entry(_written_out(block), here, lead_ins)


def _written_out(block: Block) -> str:
    lines = [block.text]
    for child in block.children:
        number = len(lines)
        marker = {"bullet": "- ", "numbered": f"{number}. "}.get(child.kind, "")
        text = _written_out(child)
        if date := child.details.get("date"):
            text = f"[{date}] {text}"
        text = text.replace("\n", "\n  ") if marker else text
        lines.append("\n" * child.after_gap + marker + text)
    return "\n".join(lines)


def _is_placeholder(text: str, *, has_subject: bool) -> bool:
    label, _, value = text.replace("：", ":").partition(":")
    if is_label(label) and is_one_of(phrases.NONE, value):
        return is_category(as_label(label)) and not has_subject
    is_unknown = is_one_of(languages.NO_DATE, value) and not is_one_of(languages.DATE, value)
    if is_label(label) and (is_unknown or says_nothing_is_stored(value)):
        return True
    is_blank = is_one_of(phrases.NONE, text) or not any(map(str.isalpha, text))
    return (is_blank and not has_subject) or says_nothing_is_stored(text)


def _is_aside(text: str) -> bool:
    """A note in brackets. Alone under a heading, it is a placeholder in any language."""
    text = text.strip("*_. ")
    is_enclosed = text.startswith(tuple("(（")) and text.endswith(tuple(")）"))
    return is_enclosed and sum(map(text.count, "(（")) == 1 and 1 < length_of(text) < 25
