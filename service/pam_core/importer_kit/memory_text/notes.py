"""Reads a file of notes, whose front matter or path may be all that says whom it is about."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from pam_core.importer_kit.export import Export
from pam_core.importer_kit.fields import leftovers
from pam_core.importer_kit.memory_text import languages, split_entries
from pam_core.importer_kit.memory_text.block import Entry
from pam_core.importer_kit.memory_text.rendered import with_rendered
from pam_core.importer_kit.memory_text.subjects import is_group
from pam_core.importer_kit.memory_text.wording import is_category, is_one_of, mentions
from pam_core.importer_kit.program_folder import location
from pam_core.importer_kit.records import ImportedMemory, Snapshot
from pam_core.importer_kit.timestamps import parse_time
from pam_core.sources import Member

LONGEST_SUBJECT = 80  # characters

_FRONT_MATTER = re.compile(r"\s*+---[ \t]*+\r?\n\s*+(?=[\w-]++:)(.*?)^---[ \t]*\r?$", re.S | re.M)
# Models write front matter too, so it is not always valid YAML.
_FIELD = re.compile(r"\s*+([\w-]+):(?:\s+|$)(.*)")
_PEOPLE = re.compile(r"\W*(?:\d+\W*)?(people|persons?|contacts?|colleagues|pets)", re.IGNORECASE)
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
# Hermes puts a line with this sign between its entries.
_SECTION_SIGN = re.compile(r"^§[ \t]*$", re.MULTILINE)


def read_note(
    member: Member, export: Export, split: Callable[[str], list[Entry]], *, is_topic: bool = False
) -> Iterator[Entry]:
    """Give the entries that `split` finds. With `is_topic`, the file's name is their subject."""
    text = export.read_text(member)
    header, body = split_front_matter(text)
    if not member.name.endswith(".md") and not "".join(header).islower():
        header, body = {}, text  # An assistant may put "Name: Sam" between two rules.
    entries = with_rendered(body, partial(_parted, split))
    subject = _subject(member, header, is_topic)
    created = parse_time(header.get("created") or header.get("date"))
    once = {"front_matter": header}
    if header and not entries:
        export.skip("memories", "it is a note's front matter")
    for entry in entries:
        text, time = with_subject(subject, entry.text), entry.created or created
        yield replace(entry, text=text, created=time, details=entry.details | once)
        once = {}


def _parted(split: Callable[[str], list[Entry]], text: str) -> list[Entry]:
    pieces = [piece.strip() for piece in _SECTION_SIGN.split(text)]
    return [Entry(piece) for piece in pieces if piece] if len(pieces) > 1 else split(text)


def read_instructions(
    members: list[Member], export: Export, *, has_front_matter: bool
) -> Iterator[ImportedMemory]:
    """Read the files in which a person tells a coding assistant how to work."""
    for member in members:
        text, snapshot = export.read_text(member), Snapshot.of_file(member)
        header, body = split_front_matter(text) if has_front_matter else ({}, text)
        # A rule may hold for some files only, and would be untrue without saying so.
        scope = f"For files matching {header['paths']}: " if header.get("paths") else ""
        for entry in with_rendered(body, lambda rest: split_entries(rest, export)):
            raw = leftovers({**header, "file": member.name, **entry.raw})
            kind = entry.stated_type or "instruction"
            yield ImportedMemory(
                scope + entry.text, kind, entry.created, raw=raw, snapshot=snapshot
            )


def with_subject(subject: str, text: str) -> str:
    is_named = f"{text} ".lower().startswith((f"{subject} ".lower(), f"{subject}:".lower()))
    return f"{subject}: {text}" if subject and text and not is_named else text


def _subject(member: Member, header: dict[str, str], is_topic: bool) -> str:
    """Give "" for a note about the user."""
    name = header.get("name") or header.get("title") or ""
    if name and not (_only_sorts(name) or mentions(languages.TITLES, name)):
        return name[:LONGEST_SUBJECT]
    if not member.name.endswith(".md"):
        return ""
    *folders, stem = location(member).removesuffix(".md").split("/")[-3:]
    labels = re.split(r"[,/]", ",".join(header.get(key, "") for key in ("type", "tags")))
    group = next((step for step in folders if _names_people(step)), "")
    if not (is_topic or group or any(_PEOPLE.fullmatch(label.strip("[] ")) for label in labels)):
        return ""
    stem = _DAY.sub("", stem).strip("-_ ")
    # The name may be the folder's, as in "People/Anna/notes.md".
    name = (folders[-1] if group else "") if _only_sorts(stem) else stem
    words = re.sub("[-_]", " ", name)
    return ((words.title() if group else words.capitalize()) if name.islower() else name)[
        :LONGEST_SUBJECT
    ]


def _names_people(label: str) -> bool:
    return bool(_PEOPLE.fullmatch(label)) or is_group(label)


def _only_sorts(name: str) -> bool:
    is_plain = name.lower() in ("", "index", "readme") or is_one_of(("user", "me"), name)
    return is_plain or (is_category(name) and not is_group(name))


def split_front_matter(text: str) -> tuple[dict[str, str], str]:
    """Nested fields count as top-level ones, and a list becomes one string."""
    if not (found := _FRONT_MATTER.match(text)):
        return {}, text
    values: dict[str, list[str]] = {}
    pieces: list[str] = []
    for line in found[1].splitlines():
        if field := _FIELD.fullmatch(line):
            pieces = values.setdefault(field[1], [])
            line = field[2]
        line = line.strip()
        if line.startswith("- ") and pieces:
            pieces[-1] += ","
        if line not in ("", ">", ">-", "|", "|-"):
            pieces.append(_unquoted(line.removeprefix("- ")))
    if not values:  # It was text between two rules.
        return {}, text
    return {key: " ".join(pieces) for key, pieces in values.items()}, text[found.end() :]


def _unquoted(value: str) -> str:
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
    return value[1:-1].replace('\\"', '"') if is_quoted else value
