"""Finds what the assistant says before and after its list. A line that might be a fact is kept."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from pam_core.importer_kit.memory_text import Block, phrases
from pam_core.importer_kit.memory_text.wording import (
    LONGEST_PHRASE,
    as_label,
    ends_in_colon,
    is_about_the_list,
    is_category,
    is_one_of,
    length_of,
    mentions,
    names_someone,
    says_nothing_is_stored,
    sentences,
    starts_with,
)

_REMARK = "it is the assistant's remark, not a memory"
# More paragraphs than this at one end are content, unless their words say otherwise.
_MOST_REMARKS = 3
_CLAUSE = re.compile(r"[,:，：、—]|\b(?:that|que|dass)\b")
_QUOTED = re.compile(r'["“„«「][^"“”«»「」]*["“”»」]')
_SIGNATURE = re.compile(r"[^:：]{2,40}[:：]\W*(ChatGPT|Claude|Gemini|Grok|Copilot|Perplexity)\W*")


def mark_remarks(blocks: list[Block]) -> None:
    """Only an unlisted line can be a remark, and mostly one before or after all the entries."""
    was_announced = any(block.skipped == _REMARK for block in blocks[:_MOST_REMARKS])
    blocks = [block for block in blocks if not block.skipped]
    content = [at for at, block in enumerate(blocks) if block.kind != "text" or block.fenced]
    # Some answers have their remarks inside the code block.
    inner = [block for block in blocks if block.fenced] if content else blocks
    _trim(takewhile(_is_unlisted, inner), from_end=False)
    _trim(_unlisted_end(inner), from_end=True)
    if not content:
        return
    first, last = blocks[content[0]], blocks[content[-1]]
    opening, closing = blocks[: content[0]], blocks[content[-1] + 1 :]
    _mark_opening(opening, first)
    goes_on = not last.fenced and (last.kind == "heading" or ends_in_colon(last.text))
    if goes_on or len(closing) > _MOST_REMARKS or any(ends_in_colon(b.text) for b in closing):
        _trim(_unlisted_end([last, *closing]), from_end=True)
    else:
        is_all_listed = len(content) == content[-1] - content[0] + 1
        is_chatty = was_announced or any(block.skipped for block in opening)
        by_position = last.fenced or (is_all_listed and (is_chatty or last.kind == "marked"))
        _mark_closing(closing, by_position=by_position)


def _is_unlisted(block: Block) -> bool:
    return block.kind == "text"


def _unlisted_end(blocks: list[Block]) -> Iterator[Block]:
    """Go back from the last line. What follows a colon is an example, whatever it says."""
    for at in reversed(range(len(blocks))):
        if blocks[at].kind != "text" or (at and ends_in_colon(blocks[at - 1].text)):
            return
        yield blocks[at]


def mark_lead_ins(blocks: list[Block]) -> None:
    """The line "I also remember:" is no part of its items. Those of an offer are no memories."""
    follows_an_offer = has_entries = False
    for block in blocks:
        follows_an_offer = follows_an_offer and block.kind in ("bullet", "numbered")
        is_lead_in = block.kind == "text" and block.after_gap and ends_in_colon(block.text)
        is_opening = not has_entries and _opens_the_answer(block)
        if is_opening or (follows_an_offer and not block.fenced):
            block.skipped = _REMARK
        elif is_lead_in and all(map(_is_remark, said := sentences(block.text))):
            is_announcement = is_about_the_list(said[-1])
            if is_announcement or has_entries:
                block.skipped, follows_an_offer = _REMARK, not is_announcement
        has_entries = has_entries or block.listed


def _opens_the_answer(block: Block) -> bool:
    """An opening such as "I have noted the following details:" says nothing of the items."""
    if block.kind != "text" or not ends_in_colon(block.text) or length_of(block.text) < 3:
        return False
    *earlier, last = sentences(block.text)
    if any(map(_states_a_fact, earlier)) or is_category(as_label(last)) or names_someone(last):
        return False
    if starts_with(phrases.CONDITIONS, last) or mentions(phrases.PARTICULARS, last):
        return False
    return mentions(phrases.OPENINGS, last) and all(map(_is_remark, earlier))


def _mark_opening(blocks: list[Block], first: Block) -> None:
    """`first` is the heading or the entry that follows them."""
    has_own_form = first.fenced or first.kind == "heading" or "date" in first.details
    for block in blocks[-_MOST_REMARKS:]:
        said = sentences(block.text)
        if any(map(_states_a_fact, said)):
            continue
        if block is blocks[-1] and ends_in_colon(block.text):
            is_talk = has_own_form and length_of(block.text) > 3
            is_talk = is_talk and (
                first.kind == "heading" or not mentions(phrases.PARTICULARS, said[-1])
            )
        else:
            is_talk = (first.fenced and len(blocks) <= _MOST_REMARKS) or any(map(_is_remark, said))
        if is_talk:
            block.skipped = _REMARK
    _trim(blocks, from_end=False)


def _mark_closing(blocks: list[Block], *, by_position: bool) -> None:
    """With `by_position`, the answer has shown that its entries are listed and the rest is talk."""
    is_set_off = is_talk = False
    for block in blocks:
        is_set_off = is_set_off or block.after_gap
        by_position = by_position or block.after_rule
        said = sentences(block.text)
        if any(map(_states_a_fact, said)) and not is_talk:
            _trim([block], from_end=True)
        elif any(map(_is_remark, said)) or _SIGNATURE.fullmatch(block.text[:LONGEST_PHRASE]):
            block.skipped, is_talk = _REMARK, True
        elif _has_a_label(block.text) and not is_talk:
            continue
        elif is_set_off and (by_position or is_talk or _is_question(block)):
            block.skipped = _REMARK


def _trim(blocks: Iterable[Block], *, from_end: bool) -> None:
    """Take remarks off one end of the text, sentence by sentence, up to the first other one."""
    for block in blocks:
        if block.skipped:
            continue
        said = sentences(block.text)
        remarks = list(takewhile(_is_remark, reversed(said) if from_end else said))
        asks_back = from_end and block.after_gap and len(said) == 1 and _is_question(block)
        if len(remarks) == len(said) or asks_back:
            block.skipped = _REMARK
            continue
        if remarks:
            rest = said[: -len(remarks)] if from_end else said[len(remarks) :]
            start = 0 if from_end else block.text.find(rest[0], len("".join(remarks)))
            end = block.text.rfind(rest[-1]) + len(rest[-1])
            remark = (block.text[:start] + block.text[end:]).strip()
            block.details.setdefault("remarks", []).append(remark)
            block.text = block.text[start:end]
        return


def _has_a_label(text: str) -> bool:
    """The line "Job: nurse" has a label. "Note:" does not count."""
    label, colon, _ = text.replace("：", ":").partition(":")
    return bool(colon) and length_of(label) <= 2 and not is_one_of(phrases.NOTE, label)


def _is_question(block: Block) -> bool:
    return block.text.endswith(("?", "？")) and ":" not in block.text


def _is_remark(sentence: str) -> bool:
    # An instruction can quote the very words that the user is tired of.
    sentence = _QUOTED.sub(" x ", sentence[:LONGEST_PHRASE])
    if is_one_of(phrases.COURTESIES, sentence) or mentions(phrases.OFFERS, sentence):
        return True
    if not any(map(str.isalnum, sentence)) or says_nothing_is_stored(sentence):
        return True
    return is_about_the_list(sentence) and not _states_a_fact(sentence)


def _states_a_fact(sentence: str) -> bool:
    """Both "You keep bees." and "From what I remember, you keep bees." state a fact."""
    if ends_in_colon(sentence) or mentions(phrases.OFFERS, sentence):
        return False
    first, *later = _CLAUSE.split(sentence[:LONGEST_PHRASE])
    clauses = later if mentions(phrases.ANNOUNCEMENTS, first) else [first, *later]
    return any(
        starts_with(phrases.USER, clause) and not mentions(phrases.ANNOUNCEMENTS, clause)
        for clause in clauses
    )
