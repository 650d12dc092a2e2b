"""Writes a passage again from the blocks that the parser finds in it."""

import re

from markdown_it.token import Token

from pam_core.exporters.markdown.text.formulas import formula_block
from pam_core.exporters.markdown.text.inline import BAR, Inline
from pam_core.exporters.markdown.text.links import Links
from pam_core.exporters.markdown.text.parser import PARSER, UNDER_HEAD
from pam_core.model.conversation import fenced

# The words of a heading that could pass for the beginning of another message.
SPEAKER = r"[ *_]*+(?i:user|assistant|system)[ *_:#]*+(?m:\(|$)"
_SPEAKER = re.compile(SPEAKER)
_MARKED = re.compile(r"[`\\$<\[\]%~]")
_INDENT = re.compile(r"\n[ \t]*\t")
# Matches up to where a backslash keeps a line from beginning a block, a link's definition, or one
# of the note's own folds and speakers.
_BLOCK_START = re.compile(
    rf"\n(?:(?={UNDER_HEAD})[|: \t]*+"
    r"| {0,3}(?:[0-9]{1,9}(?=[.)](?:[ \t]|$))|(?=>|[-+*](?:[ \t]|$)|=++[ \t]*+$))"
    rf"|(?=##? {SPEAKER}|\[!\w++\]-|\*\*(?:User|Assistant|System)\*\* ·)"
    r"|[ \t]*+(?=\[(?:[^\[\]\\]|\\.)*+\]:))",
    re.MULTILINE | re.DOTALL,
)
# A longer passage is shown as code, since its blocks could take too much memory.
_MOST_LINES = 10_000
_CONTAINERS = ("blockquote", "li")
_LANGUAGE = re.compile(r"([\w#+-]++)[\w#+.:/-]*+(?: |$)")
# Obsidian or a common plug-in runs these, shows them as Markdown or HTML, or fetches for them.
_RUN = re.compile(
    r"(?:dataview|datacore|meta-bind|js-engine|templater|plantuml|puml|kroki|vega|excalidraw"
    r"|run-|ad-|col-|link-|html-|embed-).*"
    r"|query|base|tasks|todoist|button|tracker|chart|chartsview|leaflet|mapview|map|dot|d2|tikz"
    r"|embed|cardlink|iframe|gate|custom-frames|gist|rss|timeline|markmap|col|columns|tabs|jsx:.*"
    r"|media|video|audio-player|youtube|gallery|img-gallery|jupyter|req|wavedrom|handlebars",
    re.IGNORECASE,
)
# A diagram can hold pictures, HTML and styles. One that has none of their signs is drawn.
_MAY_LOAD = re.compile(r"//|\\|<(?!br ?/?>)[a-z]|url|im(?:g|age|port)|[@%]\{|[&#]\w+;", re.I)


class Passage:
    """Holds lines of a message that begin outside all lists and quotations."""

    def __init__(self, text: str) -> None:
        if text.count("\n") > _MOST_LINES:
            text = fenced(text.removesuffix("\n")) + "\n"
        self._lines = text.split("\n")
        self._tokens: list[Token] = []
        found = {"is_open": False}
        PARSER.block.parse(f"{text}\n", PARSER, found, self._tokens)
        last = self._tokens[-1] if self._tokens else None
        if last and last.type == "fence" and last.map:
            found["is_open"] |= last.content.count("\n") == last.map[1] - last.map[0] - 1
        # Whether it ends inside a code block or a formula, which the next lines would continue.
        self.is_open = found["is_open"]

    def learn_definitions(self, links: Links) -> None:
        for token in self._tokens:
            if token.type == "inline":
                links.learn_definitions(token.content)

    def written(self, links: Links) -> str:
        """Give each line with a line feed before it. Lists and quotations get plain marks."""
        lines: list[str] = []
        # What stands before the next line, and before later lines in each container that is open.
        marks, prefixes, done = "", [""], 0
        for number, token in enumerate(self._tokens):
            for _ in range(done, token.map[0] if token.map else 0):
                lines.append(marks.rstrip())
                marks, done = prefixes[-1], done + 1
            if token.tag in _CONTAINERS and token.nesting > 0:
                own = f"{token.info}{token.markup} "
                marks += own
                prefixes.append(prefixes[-1] + (own if token.markup == ">" else " " * len(own)))
            elif token.tag in _CONTAINERS:
                if self._tokens[number - 1].nesting > 0:  # It is empty.
                    lines.append(marks.rstrip())
                    done += 1
                prefixes.pop()
                marks = prefixes[-1]
            elif token.nesting == 0:
                opening = self._tokens[number - 1] if token.tag == "" else token
                _, done = opening.map or (0, 0)
                for line in self._leaf(token, opening, links, marks != prefixes[-1]):
                    lines.append(marks + line if line else marks.rstrip())
                    marks = prefixes[-1]
        return "\n".join(["", *lines, *[""] * (len(self._lines) - done)])

    def _leaf(self, token: Token, opening: Token, links: Links, begins_item: bool) -> list[str]:
        if token.tag == "code":
            # Viewers differ on what is indented code, most of all in lists, but not on fences.
            code = token.content.split("\n")[:-1]
            return _code_block(token.markup or "```", token.info.strip(), code)
        text, (_, end) = token.content, opening.map or (0, 0)
        if "\t" in text:  # In a fold, a tab would be narrower.
            text = _INDENT.sub(lambda indent: indent[0].expandtabs(4), text)
        if token.type == "table":
            return _table(text.split("\n"), links, begins_item)
        if token.type == "formula":
            lines, length = text.split("\n"), token.meta["head"]
            rest = _text("\n".join(lines[length:]), links).split("\n") if lines[length:] else []
            return formula_block(text[:2], lines[:length]) + rest
        if not opening.markup:
            return _text(text, links).split("\n")
        # A heading that is escaped becomes a paragraph, which an empty line has to end.
        if opening.markup[0] == "#":
            heading = _text(f"{opening.markup} {text}".rstrip(" "), links)
            return [heading] if heading[0] == "#" else [heading, ""]
        last = self._lines[end - 1]
        rule = last[len(last.rstrip(f"{opening.markup[0]} \t")) :].strip()
        # Dashes under a line with a bar could make it a table's head.
        follows_bar = end > 1 and "|" in self._lines[end - 2]
        if token.type == "hr":
            return ["___" if follows_bar else rule]
        under = [f"\\{rule}", ""] if follows_bar or _SPEAKER.match(text) else [rule]
        return _text(text, links).split("\n") + under


def _table(lines: list[str], links: Links, begins_item: bool) -> list[str]:
    head, under, *rows = (
        line.lstrip(" ") if line.lstrip(" ").startswith("|") else line for line in lines
    )
    # Or the item's marker could count as part of the first cell.
    if begins_item and not head.startswith("|"):
        head = f"| {head}"
    width = _width(under)
    return [_row(head, width, links), under, *(_row(row, width, links) for row in rows)]


def _text(text: str, links: Links, *, is_row: bool = False) -> str:
    return _without_block_starts(Inline(text, links, is_row=is_row).written())


def _without_block_starts(text: str) -> str:
    return _BLOCK_START.sub(lambda start: f"{start[0]}\\", f"\n{text}")[1:]


def _width(row: str) -> int:
    cells = BAR.split(row.strip())
    return len(cells) - (not cells[0]) - (not cells[-1])


def _row(row: str, width: int, links: Links) -> str:
    # A bar in code or a formula ends the cell as well, and viewers drop cells that are too many.
    if not _MARKED.search(row) or _width(row) > width:
        return _text(row, links, is_row=True)
    cells = [Inline(cell, links, is_row=True).written() for cell in BAR.split(row)]
    return _without_block_starts("|".join(cells))


def _code_block(fence: str, info: str, lines: list[str]) -> list[str]:
    """Put the lines between fences that none of them can close."""
    mark = fence[0]
    for line in lines:
        if fence in line and (rest := line.lstrip(" \t")).startswith(fence):
            fence = mark * (len(rest) - len(rest.lstrip(mark)) + 1)
    if info and not is_shown(info, "\n".join(lines)):
        info = f"text {info}"
    # With a bar, the line could be the head of a table.
    return [fence + info.replace("|", "&#124;"), *lines, fence]


def is_shown(info: str, code: str) -> bool:
    """Tell whether viewers only show code of this language, and none runs it."""
    if not (language := _LANGUAGE.match(info)):
        return False
    if language[1].lower() == "mermaid":
        return not _MAY_LOAD.search(code)
    return not (_RUN.fullmatch(language[1]) or _RUN.fullmatch(language[0]))
