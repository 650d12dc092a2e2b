"""Tells the answers to a digest from the bundles and exports that they are sent with."""

import re
from typing import get_args

from pam_core.documents.kinds import looks_like_pam
from pam_core.documents.layout import REMOVALS_FILE, is_attachment, is_named_as_document
from pam_core.errors import InvalidOption, ModelNotConfigured
from pam_core.importer_kit.log import ConversionLog
from pam_core.inference.answers import read_answer
from pam_core.inference.requests import DATA_WARNING, NO_CHANGES
from pam_core.operations.convert.detection import Detector
from pam_core.reporting.rules import quoted
from pam_core.sources import Member, Source
from pam_core.sources.archives import HEAD_BYTES, is_packed
from pam_core.sources.text import exact_text
from pam_schemas.documents import MemoryType
from pam_schemas.options import ImportOptions

_LARGEST_ANSWER_BYTES = 4 << 20
_TEXT_NAME = re.compile(r"\.(txt|md|jsonl?)$", re.IGNORECASE)
_JSON_RECORDS = re.compile(r'\s*[\[\s]*\{\s*"')
_NAMES_A_QUOTE = re.compile(r'quote|"evidence"', re.IGNORECASE)
_RETIRES = re.compile(r"\{\s*\W?(?:keep|ended|same|replaces)\W?\s*[:：]", re.IGNORECASE)
# A model that translates the fields' names mostly keeps a type's.
_IN_OTHER_WORDS = re.compile(rf'[:：] ?"(?:{"|".join(get_args(MemoryType))})"')


def take_answers(source: Source, options: ImportOptions) -> list[tuple[str, str]]:
    """Remove the answers from the source, and give their names and texts."""
    # Plain text is otherwise an answer that proposes nothing, and no reason to ask the model.
    text_is_memories = bool(options.provider or options.text_provider)
    found: dict[Member, list[tuple[str, str]]] = {}
    members = list(source.members)
    for member in source.members:
        head = member.read(HEAD_BYTES) if member.loose else b""
        if head.startswith(rb"{\rtf"):
            raise InvalidOption(
                f"{quoted(member.path)} is rich text (RTF). Save the answer as plain text; in "
                "TextEdit, choose Format, Make Plain Text."
            )
        if head and is_packed(head):
            contents = source.contents(member) or []
            found[member] = _in_archive(contents, source)
            if not found[member] and (among := _among_other_files(contents, source)):
                found |= among
                place = members.index(member)
                members[place : place + 1] = contents
        elif member.loose or _is_near_the_top(member):
            text = _text_of(member, source)
            if text is not None and (
                _proposes(text) or (member.loose and not text_is_memories and _may_answer(text))
            ):
                found[member] = [(member.path, text)]
    source.members = [member for member in members if not found.get(member)]
    answers = sorted(answer for some in found.values() for answer in some)
    if answers and not source.members:
        raise InvalidOption(
            "Only answers were given. Add the bundle or export that the digest was made from."
        )
    if not answers and source.runtime.model is None:
        raise ModelNotConfigured(
            "No answer is among the files, and no model is set (PAM_MODEL_URL). Export the chats "
            "with `to=digest`, give each part to any assistant, save its answers as text files, "
            "and send those to `extract` together with the chats."
        )
    return answers


def is_answer(member: Member, source: Source) -> bool:
    return _proposes(_text_of(member, source) or "")


def _is_near_the_top(member: Member) -> bool:
    if is_named_as_document(member.path) or is_attachment(member.path):
        return False
    return member.path.count("/") <= 1 and bool(_TEXT_NAME.search(member.path))


def _in_archive(members: list[Member], source: Source) -> list[tuple[str, str]]:
    """Give the answers of an archive that holds nothing else, even those without a line."""
    answers = []
    for member in members:
        text = _text_of(member, source) if _TEXT_NAME.search(member.path) else None
        if text is None or (_JSON_RECORDS.match(text) and not _proposes(text)):
            return []
        answers.append((member.path, text))
    return answers if any(_proposes(text) for _, text in answers) else []


def _among_other_files(
    members: list[Member], source: Source
) -> dict[Member, list[tuple[str, str]]]:
    """Give the answers that were zipped together with the chats."""
    texts = ((member, _text_of(member, source)) for member in filter(_is_near_the_top, members))
    return {member: [(member.path, text)] for member, text in texts if text and _proposes(text)}


def _text_of(member: Member, source: Source) -> str | None:
    """Give None unless it is a text that no importer knows."""
    if (text := _read(member)) is None:
        return None
    detection = Detector(source.part([member]), ConversionLog()).detect()
    return text if member in detection.unclaimed else None


def _read(member: Member) -> str | None:
    if member.size > _LARGEST_ANSWER_BYTES or member.name == REMOVALS_FILE:
        return None
    text = exact_text(member.read())
    return text.content if text and not looks_like_pam(member.open, member.size) else None


def _proposes(text: str) -> bool:
    if text.strip("`. \r\n") == NO_CHANGES or DATA_WARNING in text:
        return True  # A request that lies among its answers must not become a list of memories.
    return bool(_NAMES_A_QUOTE.search(text) or _RETIRES.search(text)) and any(read_answer(text))


def _may_answer(text: str) -> bool:
    """Other JSON may be one of an export's files."""
    return not _JSON_RECORDS.match(text) or bool(_IN_OTHER_WORDS.search(text))
