"""Reads a file of notes, whose front matter or path may be all that says whom it is about."""

import html
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import get_args

from pam_core.importer_kit.export import Export
from pam_core.importer_kit.fields import leftovers
from pam_core.importer_kit.memory_text import RENDERED_DAY, languages, split_entries
from pam_core.importer_kit.memory_text.block import Entry
from pam_core.importer_kit.memory_text.wording import is_category, is_group, is_one_of, mentions
from pam_core.importer_kit.program_folder import location
from pam_core.importer_kit.records import ImportedMemory, Snapshot
from pam_core.importer_kit.timestamps import parse_time
from pam_core.sources import Member
from pam_schemas.documents import MemoryType

LONGEST_SUBJECT = 80  # characters

_FRONT_MATTER = re.compile(r"\s*+---[ \t]*+\r?\n\s*+(?=[\w-]++:)(.*?)^---[ \t]*\r?$", re.S | re.M)
# Models write front matter too, so it is not always valid YAML.
_FIELD = re.compile(r"\s*+([\w-]+):(?:\s+|$)(.*)")
_PEOPLE = re.compile(r"\W*(?:\d+\W*)?(people|persons?|contacts?|colleagues|pets)", re.IGNORECASE)
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
# Hermes puts a line with this sign between its entries.
_SECTION_SIGN = re.compile(r"^§[ \t]*$", re.MULTILINE)
_TYPES: dict[str, MemoryType] = {kind: kind for kind in get_args(MemoryType)} | {"other": "fact"}
_HEADING = f"(?i:({'|'.join(_TYPES)})s?)"
_ITEM = r"- (.++(?:\n++  .++)*+)\n"
_TAGGED = r"<memory>([^<]++)</memory>\n"
_PIECE = re.compile(rf"(?:## |<){_HEADING}|{_ITEM}|{_TAGGED}")
_LISTS = rf"(?:## {_HEADING}\n\n(?:{_ITEM})++\n?)++"
_RENDERING = re.compile(
    r"^(?:(?P<title>\A\s*+# Memories)|(?:# About the user\n\n)?Follow "
    r"(?P<file>the instructions below)\. The rest is background.*+"
    r"|(?:This is what my|The user has brought these memories from) earlier assistants.*+)\n\n"
    rf"(?P<body>{_LISTS}|<memories>\n(?:</?{_HEADING}>\n|{_TAGGED})++</memories>\n)"
    r"(?:\((?:Left|\d++ memor\w++ left) out.*+\n)*+",
    re.MULTILINE,
)
# A backslash keeps a line from beginning a block, and a mark from beginning an image or HTML.
_BLOCK_ESCAPE = re.compile(r"^([^\S\n]*+\d*+)\\(?=\\*+[-+*=_#>~\[.)])", re.MULTILINE)
_ESCAPED = r"(?<=!)\\++\[|\\++<(?=[A-Za-z/!?])"
_INLINE = re.compile(rf"({_ESCAPED}|(?m:^)[^\S\n]*+\\`(?=``))|\\++")
# In an instruction file, imports stand in two backticks, and code has no escapes.
_INLINE_IN_FILE = re.compile(rf"({_ESCAPED}|\\++`)|``(\\*+@[^\s`]++)``|`[^`\n]++`|\\++")


def read_note(
    member: Member, export: Export, split: Callable[[str], list[Entry]], *, is_topic: bool = False
) -> Iterator[Entry]:
    """Give the entries that `split` finds. With `is_topic`, the file's name is their subject."""
    text = export.read_text(member)
    header, body = split_front_matter(text)
    if not member.name.endswith(".md") and not "".join(header).islower():
        header, body = {}, text  # An assistant may put "Name: Sam" between two rules.
    entries = _with_rendered(body, partial(_parted, split))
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
        for entry in _with_rendered(body, lambda rest: split_entries(rest, export)):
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


def _with_rendered(text: str, split: Callable[[str], list[Entry]]) -> list[Entry]:
    """Give each rendered memory as it was, and what `split` finds in the rest of the text."""
    entries, position = [], 0
    for found in filter(_is_ours, _RENDERING.finditer(text + "\n" * (not text.endswith("\n")))):
        entries += [*split(text[position : found.start()]), *_entries(found)]
        position = found.end()
    return entries + split(text[position:])


def _is_ours(found: re.Match[str]) -> bool:
    """Anyone may write the title, so that text must also end as ours does, or have our dates."""
    is_whole = found["body"].endswith("\n\n") and found.end() == len(found.string)
    items = re.findall(_ITEM, found["body"])
    return not found["title"] or is_whole or all(map(RENDERED_DAY.match, items))


def _entries(rendering: re.Match[str]) -> Iterator[Entry]:
    kind: MemoryType = "fact"
    for heading, item, tagged in _PIECE.findall(rendering["body"]):
        if heading:
            kind = _TYPES[heading.lower()]
            continue
        inline = _INLINE_IN_FILE if rendering["file"] else _INLINE
        item = inline.sub(_unescaped, _BLOCK_ESCAPE.sub(r"\1", item.replace("\n  ", "\n")))
        text = html.unescape(tagged) or item
        day = RENDERED_DAY.match(text)
        created = parse_time(day[1]) if day else None
        yield Entry(text[day.end() :] if day else text, created=created, stated_type=kind)


def _unescaped(found: re.Match[str]) -> str:
    if not found[1]:
        return found[found.lastindex or 0]
    return found[1].replace("\\", "", (found[1].count("\\") + 1) // 2)
