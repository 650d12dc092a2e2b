"""Reads Markdown, and text that was copied from a screen, as a flat list of blocks."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

from pam_core.importer_kit.memory_text import languages
from pam_core.importer_kit.memory_text.block import SUBTITLE, TITLE, Block, Kind
from pam_core.importer_kit.memory_text.wording import as_label, is_category, is_label, is_one_of

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

# Given a code block's language, its text and the blocks before it: what to read in its place.
FenceReader = Callable[[str, str, list[Block]], list[Block] | None]

_LINE_END = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_INVISIBLE = re.compile("[\ufeff\u200b\x1a]")
_QUOTE_MARKS = re.compile(r"^(?: {0,3}>(?: |$|(?=>)))+")
_OTHER_BULLET = re.compile(r"^( *)(?:[•◦▪▫‣⁃●○■□◆◇・\uf0b7]\s*|[–—·]\s+)")
_EMPTY_BOX = re.compile(r"^( *)(?:[-*+•] )?[☐⬜🔲]\ufe0f?\s*")
_MARKER = re.compile(
    r"(?:(?P<bullet>[-*+])|\(?\d{1,3}[.)]|\d{4}\.(?= \[))\s+"
    r"|（?\d{1,3}[、．）]\s*|[①-⒛❶-➓㉑-㉟][.．、]?\s*"
)
_ONLY_MARKUP = re.compile(r"[-=*_~—─━═⸻#|\s]+")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_LINE_BREAK_TAG = re.compile(r"<br ?/?>")
_TITLED = re.compile(r"([■□◆◇●○◎▼▽▶★☆])\ufe0f?\s*+(.+)")
_ITEM = re.compile(r"[-*+•・\[①-⑳■□◆◇●○]|\d{1,3}[.)、．]")
_COLUMN_NAMES = "it names the columns of a table"
_LONGEST_NAME = 80  # characters


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Each of these would swallow ordinary entries, such as "[unknown]: Knits" as a link's target.
    misleading = ["code", "html_block", "lheading", "reference", "blockquote"]
    return MarkdownIt("commonmark").enable("table").disable([*misleading, "inline", "text_join"])


def read_blocks(text: str, read_fence: FenceReader | None = None) -> list[Block]:
    """A block for each line of a paragraph or an item, and one for each heading, row and fence.

    Nesting is left to `indent`, since assistants indent less than Markdown asks for.
    """
    written = _INVISIBLE.sub("", _LINE_END.sub("\n", text)).split("\n")
    lines = [_as_markdown(line) for line in written]
    titles = _symbol_headings(written)
    tokens = _parser().parse("\n".join(lines))
    starting = {
        token.map[0]: (token, token.map[1], at)
        for at, token in enumerate(tokens)
        if token.map and token.type in ("fence", "heading_open", "table_open")
    }
    blocks: list[Block] = []
    number, after_gap, after_rule = 0, True, False
    while number < len(lines):
        line, end = lines[number], number + 1
        indent = len(line) - len(line.lstrip())
        token, end, at = starting.get(number, (None, end, 0))
        if token is None and number in titles:
            found = [titles[number]]
        elif token is None and (table := _tabbed_table(lines, number)):
            found, end = list(table_blocks(table[0], table[1:])), number + len(table)
        elif token is None and after_gap and _is_underlined(line, lines[end : end + 1]):
            level = 1 if "=" in lines[end] else 2
            found, end = [Block(line.strip(), "heading", indent, level)], end + 1
        elif token is None:
            found = list(_line(line.strip(), indent))
        elif token.type == "heading_open":
            title = tokens[at + 1].content
            found = [Block(title, "heading", indent, int(token.tag[1]))] if title else []
        elif token.type == "table_open":
            # To Markdown, a line right after a table is a row, even without a border.
            end = next((row for row in range(number + 2, end) if "|" not in lines[row]), end)
            names, _, *rows = map(_cells, lines[number:end])
            found = list(table_blocks(names, rows))
        else:
            inside = read_fence(token.info, token.content, blocks) if read_fence else None
            code = "\n".join(map(str.rstrip, written[number:end])).strip()
            found = [Block(code, "code", indent)] if inside is None else inside
        if found:
            found[0].after_gap = after_gap or (token is not None and token.type == "fence")
            found[0].after_rule = after_rule
        blocks += found
        after_gap = not found or found[-1].fenced
        after_rule = not found and (after_rule or bool(line.strip()))
        number = end
    return blocks


def _as_markdown(line: str) -> str:
    content = line.lstrip()
    margin = line[: len(line) - len(content)].replace("\u3000", "  ").expandtabs(4)
    line = _QUOTE_MARKS.sub("", " " * len(margin) + content.rstrip())
    return _OTHER_BULLET.sub(r"\1- ", _EMPTY_BOX.sub(r"\1- [ ] ", line))


def _line(text: str, indent: int) -> Iterator[Block]:
    marker = _MARKER.match(text)
    content = text[marker.end() :] if marker else text
    if content and not _ONLY_MARKUP.fullmatch(content):
        kind: Kind = "text" if marker is None else "bullet" if marker["bullet"] else "numbered"
        yield Block(content, kind, indent)


def _is_underlined(line: str, following: list[str]) -> bool:
    """Three hyphens under a line are as often a rule between two entries."""
    underline = "".join(following).strip()
    if not (_UNDERLINE.fullmatch(underline) and line[:1].isalpha() and is_label(line)):
        return False
    return "=" in underline or abs(len(underline) - len(line)) < 2 or is_category(line)


def _cells(row: str) -> list[str]:
    cells = _CELL_BORDER.split(row.strip().removeprefix("|").removesuffix("|"))
    return [_LINE_BREAK_TAG.sub("\n", cell).replace("\\|", "|").strip() for cell in cells]


def _tabbed_table(lines: list[str], start: int) -> list[list[str]]:
    """A table that is copied from a screen has tabs, and only its head tells it from other text."""
    names = lines[start].strip().split("\t")
    if len(names) < 2 or not any(name and is_generic(name) for name in names):
        return []
    end = start + 1
    while end < len(lines) and "\t" in lines[end].strip():
        end += 1
    rows = [[cell.strip() for cell in line.strip().split("\t")] for line in lines[start:end]]
    return rows if len(rows) > 1 else []


def _symbol_headings(lines: list[str]) -> dict[int, Block]:
    """Find headings such as "■ 家族", which are usual in Japanese, by their line numbers.

    A symbol marks headings if most of its lines have something under them, and else is a bullet.
    """
    filled = [(number, line.rstrip()) for number, line in enumerate(lines) if line.strip()]
    titles: defaultdict[str, dict[int, str]] = defaultdict(dict)
    votes: defaultdict[str, int] = defaultdict(int)
    for (number, line), (next_number, following) in zip(
        filled, [*filled[1:], (0, "")], strict=False
    ):
        if found := _TITLED.match(line):
            symbol, title = found.groups()
            titles[symbol][number] = title
            is_close = next_number == number + 1 or _ITEM.match(following) or not title.isascii()
            has_content = following and is_close and not following.startswith(symbol)
            # What is indented under it nests as under any bullet.
            is_heading = has_content and is_label(title) and not following.startswith(" ")
            votes[symbol] += 1 if is_heading else -1
    symbols = [symbol for symbol in titles if votes[symbol] > 0]
    return {
        number: Block(title, "heading", 0, TITLE if symbol == symbols[0] else SUBTITLE, "symbol")
        for symbol in symbols
        for number, title in titles[symbol].items()
    }


def is_generic(name: str) -> bool:
    """Tell whether a column's name would fit any list of memories."""
    rows = (languages.ENTRIES, languages.CATEGORY, languages.DATE)
    return name.lower() in ("", "#", "no.", "id") or any(is_one_of(row, name) for row in rows)


def table_blocks(names: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[Block]:
    has_head = bool(rows) and all(len(name) <= _LONGEST_NAME for name in names)
    if not has_head:
        names, rows = [], [names, *rows]
    elif any(names):
        yield Block(" | ".join(names), "marked", skipped=_COLUMN_NAMES)
    for row in filter(any, rows):
        # A row can have more cells than the table has columns.
        yield row_block([(names[at] if at < len(names) else "", c) for at, c in enumerate(row)])


def row_block(cells: Sequence[tuple[str, str]]) -> Block:
    """A cell keeps its column's name, unless that says nothing."""
    block = Block("", "marked")
    cells = [(as_label(name), cell) for name, cell in cells if cell]
    statements: list[str] = []
    separator = " - "
    for position, (name, cell) in enumerate(cells):
        is_alone = not statements and position == len(cells) - 1
        if is_alone and is_generic(name):
            statements.append(cell)
        elif name.lower() in ("", "#", "no.", "id") and position == 0 and cell.isdigit():
            block.details["number"] = cell
        elif is_one_of(languages.CATEGORY, name) and is_category(cell) and not block.category:
            block.category = as_label(cell)
        elif is_one_of(languages.EVIDENCE, name) and not is_alone:
            block.details.setdefault("evidence", []).append(f"{name}: {cell}")
        elif _is_date_of_entry(name, cells) and "date" not in block.details:
            block.details["date"] = cell
        elif is_generic(name) and not is_one_of(languages.DATE, name):
            statements.append(cell)
        else:
            statements.append(f"{name}: {cell}")
            separator = "; "
    block.text = separator.join(statements)
    if "date" in block.details:
        block.text = f"[{block.details.pop('date').strip('[]')}] - {block.text}"
    return block


def _is_date_of_entry(name: str, cells: Sequence[tuple[str, str]]) -> bool:
    """Beside a column such as "Event", the date is part of the fact."""
    return is_one_of(languages.DATE, name) and any(
        other != name and is_one_of(languages.ENTRIES, other) for other, _ in cells[:8]
    )
