"""Splits prose about a person into entries, each of which is true when read alone.

Every line ends up in an entry, as a heading of one, or counted as skipped. `split_entries` takes
all the steps. An importer that must change blocks on the way takes them itself: `read_blocks`,
`join_lines`, `mark_headings` and `gather_entries`.
"""

import re

from pam_core.importer_kit.export import Export
from pam_core.importer_kit.memory_text.block import Block, Entry
from pam_core.importer_kit.memory_text.entries import entries_of
from pam_core.importer_kit.memory_text.headings import mark_headings
from pam_core.importer_kit.memory_text.markdown import read_blocks
from pam_core.importer_kit.memory_text.nesting import nest
from pam_core.importer_kit.memory_text.paragraphs import join_lines
from pam_core.importer_kit.memory_text.wording import type_named_by
from pam_core.importer_kit.timestamps import parse_time

__all__ = [
    "Block",
    "Entry",
    "gather_entries",
    "join_lines",
    "mark_headings",
    "read_blocks",
    "split_entries",
    "type_named_by",
]

# `render` writes a memory's day so, and its text may come back in any file of notes.
RENDERED_DAY = re.compile(r"\[(\d{4}-\d\d-\d\d)\] - ")


def split_entries(markdown: str | list[Block], export: Export | None = None) -> list[Entry]:
    """Give an entry for each item or paragraph. `export` counts the lines that give none."""
    lines = read_blocks(markdown) if isinstance(markdown, str) else markdown
    for block in lines:
        found = RENDERED_DAY.match(block.text) if block.listed else None
        if found and (day := parse_time(found[1])):
            block.text, block.created = block.text[found.end() :], day
    blocks = join_lines(lines, by_line=False)
    mark_headings(blocks)
    return gather_entries(blocks, export)


def gather_entries(blocks: list[Block], export: Export | None) -> list[Entry]:
    entries = list(entries_of(nest(blocks)))
    for block in blocks:
        if export and block.skipped:
            lines = block.text.split("\n") + block.details.get("evidence", [])
            export.log.skip_lines(export.place.member.path, block.skipped, lines)
    return entries
