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


def with_rendered(text: str, split: Callable[[str], list[Entry]]) -> list[Entry]:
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
