"""Reads back what `render` wrote, which may stand alone or among a person's own notes."""

import html
import re
from collections.abc import Callable, Iterator
from typing import get_args

from pam_core.importer_kit.memory_text import RENDERED_DAY
from pam_core.importer_kit.memory_text.block import Entry
from pam_core.importer_kit.timestamps import parse_time
from pam_schemas.documents import MemoryType

_TYPES: dict[str, MemoryType] = {kind: kind for kind in get_args(MemoryType)} | {"other": "fact"}
_HEADING = f"(?i:({'|'.join(_TYPES)})s?)"
_ITEM = r"- (.++(?:\n++  .++)*+)\n"
_TAGGED = r"<memory>([^<]++)</memory>\n"
_PIECE = re.compile(rf"(?:## |<){_HEADING}|{_ITEM}|{_TAGGED}")
_LISTS = rf"(?:## {_HEADING}\n\n(?:{_ITEM})++\n?)++"
_RENDERING = re.compile(
    # Anyone may write a title, so under that alone the text must end exactly as ours does.
    r"^(?:(?P<title>\A# Memories)|(?:# About the user\n\n)?Follow (?P<file>the instructions below)"
    r"\. The rest is background.*+|(?:This is what my|The user has brought these memories from)"
    r" earlier assistants.*+)\n\n"
    rf"(?P<body>{_LISTS}|<memories>\n(?:</?{_HEADING}>\n|{_TAGGED})++</memories>\n)"
    r"(?(title)(?<=\n\n))(?:\((?:Left|\d++ memor\w++ left) out.*+\n)*+(?(title)\Z)",
    re.MULTILINE,
)
# A backslash keeps a line from beginning a block, and a mark from beginning an image or HTML.
_ESCAPE = re.compile(r"(?m:^([ \t]*+\d*+))\\(?=[-+*=_#>`~\[.)])|(!)\\(?=\[)")
_ESCAPED_TAG = re.compile(r"(?<!\\)((?:\\\\)*+)\\(?=<)")
_IN_BACKTICKS = re.compile(r"\\(`)|`(@[^\s`]++)`")


def with_rendered(text: str, split: Callable[[str], list[Entry]]) -> list[Entry]:
    """Give each rendered memory as it was, and what `split` finds in the rest of the text."""
    entries, position = [], 0
    for found in _RENDERING.finditer(text + "\n" * (not text.endswith("\n"))):
        entries += [*split(text[position : found.start()]), *_entries(found)]
        position = found.end()
    return entries + split(text[position:])


def _entries(rendering: re.Match[str]) -> Iterator[Entry]:
    kind: MemoryType = "fact"
    for heading, item, tagged in _PIECE.findall(rendering["body"]):
        if heading:
            kind = _TYPES[heading.lower()]
            continue
        text = html.unescape(tagged) or item.replace("\n  ", "\n")
        if item:
            text = _IN_BACKTICKS.sub(r"\1\2", text) if rendering["file"] else text
            text = _ESCAPED_TAG.sub(lambda slashes: slashes[1][::2], _ESCAPE.sub(r"\1\2", text))
        day = RENDERED_DAY.match(text)
        created = parse_time(day[1]) if day else None
        yield Entry(text[day.end() :] if day else text, created=created, stated_type=kind)
