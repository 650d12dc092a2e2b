"""Teaches markdown-it-py's block parser formulas, and keeps its cost linear in the text's length.

It knows no HTML and no link definitions, since those are written as text.
"""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph, table

from pam_core.exporters.markdown.text.formulas import closes_block

# Some viewers drop the rest of a note at 20 levels, of which a list takes two and a fold one.
_DEEPEST_CONTAINER = 14
# Each level of lists and quotations takes at least one column.
DEEP = r"(?=[-+*>0-9.) ]{16}) *+[-+*>0-9]"
# The line under a table's head, or what some viewer could take for it.
UNDER_HEAD = r"(?=[|: \t]*+-)[-|: \t]++$"
_NO_FORMULA = re.compile(rf"(?={DEEP}) *+(?:>|[-+*] |[0-9]++[.)] )|.*~~~")
_UNDER_HEAD = re.compile(rf"[> ]*+{UNDER_HEAD}")
_LONGEST_LAZY_QUOTE = 8
# A line that begins no block and underlines none.
_PLAIN_LINE = r" {0,3}+(?![-+>#=|:_$\s]|\*(?!\*\w)|```|~~~|\\\[|[0-9]++[.)]).++\n"
_PROSE = re.compile(rf"{_PLAIN_LINE}(?:{_PLAIN_LINE}| {{4,}}+\S.*+\n)*+(?=\n|\Z)")


def _prose(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Take a plain paragraph at once. The library tries every rule on each line, and twice."""
    if state.level or not (found := _PROSE.match(state.src, state.bMarks[start])):
        return False
    state.line = start + found[0].count("\n")
    opening, inline = state.push("paragraph_open", "p", 1), state.push("inline", "", 0)
    opening.map = inline.map = [start, state.line]
    inline.content = found[0].strip(" \t\n")
    state.push("paragraph_close", "p", -1)
    return True


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Take the rows as a paragraph, since the library would make up every cell that is missing."""
    if not table(state, start, end, True):
        return False
    return silent or _paragraph_with_head(state, start, start + 1, "table")


def _formula(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Take a displayed formula of several lines. To a viewer without formulas, it is text."""
    first = state.bMarks[start] + state.tShift[start]
    opening = state.src[first : first + 2]
    if opening not in ("$$", "\\[") or state.sCount[start] < state.blkIndent:
        return False
    above = state.src[first + 2 : state.eMarks[start]]
    if closes_block(opening, above) is not False or "~~~" in above:
        return False
    for line in range(start + 1, end):
        tex = state.getLines(line, line + 1, state.blkIndent, False)
        closes = closes_block(opening, tex)
        if closes is None or (tex.strip() and state.sCount[line] < state.blkIndent):
            return False
        if _NO_FORMULA.match(tex) or ("|" in above and _UNDER_HEAD.match(tex)):
            return False
        if closes:
            return silent or _paragraph_with_head(state, start, line, "formula")
        above = tex
    state.env["is_open"] |= not state.level
    return False


def _paragraph_with_head(state: StateBlock, start: int, last: int, kind: str) -> bool:
    paragraph(state, last, state.lineMax, False)
    opening, inline = state.tokens[-3:-1]
    opening.map = inline.map = [start, state.line]
    inline.type, inline.meta = kind, {"head": last - start + 1}
    inline.content = state.getLines(start, state.line, state.blkIndent, False).lstrip(" \t")
    return True


def _too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    return state.level > _DEEPEST_CONTAINER and paragraph(state, start, end, False)


def _ends_long_quote(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Each quotation would otherwise look ahead through all the unmarked lines that follow it."""
    return silent and line - state.line > _LONGEST_LAZY_QUOTE


PARSER = MarkdownIt("zero").enable(["code", "fence", "blockquote", "hr", "list", "heading"])
PARSER.enable(["lheading", "table"])
PARSER.block.ruler.at("table", _table, {"alt": ["paragraph"]})
PARSER.block.ruler.before("table", "prose", _prose)
PARSER.block.ruler.before("blockquote", "too_deep", _too_deep)
PARSER.block.ruler.before("lheading", "formula", _formula, {"alt": ["paragraph"]})
PARSER.block.ruler.push("long_quote", _ends_long_quote, {"alt": ["blockquote"]})
