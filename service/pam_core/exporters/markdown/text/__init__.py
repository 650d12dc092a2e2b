"""Rewrites a message's Markdown so that it loads nothing and has no effect on what follows it.

Most text has nothing risky in it, and is copied. The passages around risky places are parsed, and
written in a form on which viewers agree, since what one takes for code another must not run.
"""

import re
from collections.abc import Iterator

from pam_core.exporters.markdown.text.blocks import SPEAKER, Passage, is_shown
from pam_core.exporters.markdown.text.links import FindFile, Links
from pam_core.exporters.markdown.text.parser import DEEP
from pam_core.reporting.controls import without_colours

# A line that is nested too deeply, is indented with a tab, or looks like one of the note's own.
_LINE_RISKS = (
    rf"\n(?=[-+*>0-9.) \t#=|])(?:{DEEP}|[-+*>0-9.) ]*+\t|##? {SPEAKER}|\*\*\w++\*\* ·"
    r"|(?=[-=]++ *+(?m:$))(?i:(?<=user\n)|(?<=assistant\n)|(?<=system\n))[-=]"
)
_RISKY_LINE = re.compile(rf"{_LINE_RISKS})")
# Every alternative begins with a literal, which lets the search pass over other characters.
_RISKS = (
    rf"```|~~~|<[A-Za-z/!?]|!\[|\[[\[^!]|\](?::|\((?!https?://))|\$\$|%%|\\[(\[]|{_LINE_RISKS}"
    r"|\|(?:[^`\n]*+`[^`|\n]*+`)*+[^`\n]*+`[^`|\n]*+\|)"  # code with a bar, in a table's row
)
_RISK, _RISK_OR_REFERENCE = re.compile(_RISKS), re.compile(rf"{_RISKS}|\[")
# No list or quotation goes on in a line that follows an empty one and is not indented.
_FRESH_START = re.compile(r"\n(?=\n[^ \t\n])")
_OPENING_FENCE = re.compile(r"\n( *+)(`{3,}+|~{3,}+)([\w#+.-]*+)\n")


def isolated(text: str, find_file: FindFile) -> str:
    """Give text that can stand between empty lines, after anything but a list, in two folds."""
    text = with_line_feeds(text).strip("\n")
    for mark in "`[<$\\%~":  # Looking for one character is many times as fast as any pattern.
        if mark in text:
            break
    else:
        if not _RISKY_LINE.search(f"\n{text}"):
            return text
    links = Links(find_file, len(text))
    for piece in _pieces(f"\n{text}") if "]:" in text else ():
        if isinstance(piece, Passage):
            piece.learn_definitions(links)
    pieces = _pieces(f"\n{text}")
    return "".join([p if isinstance(p, str) else p.written(links) for p in pieces])[1:]


def with_line_feeds(text: str) -> str:
    """Unify line ends, remove colour codes, and replace NUL as Markdown does."""
    text = without_colours(text)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\0", "\ufffd") if "\0" in text else text


def _pieces(text: str) -> Iterator[str | Passage]:
    """Each line is taken with the line feed before it, and a position is that of such a feed."""
    risks = _RISK_OR_REFERENCE if "]:" in text else _RISK
    copied = fresh = searched = 0
    while risk := risks.search(text, searched):
        line = text.rfind("\n", 0, risk.start() + 1)
        if searched := _end_of_plain_code(text, line):
            fresh = searched if text[line + 1] != " " else fresh
            continue
        start = line + 1
        while (start := text.rfind("\n\n", fresh, start)) >= 0 and text[start + 2] in " \t\n":
            start += 1
        start, end = max(start + 1, fresh), _next_start(text, risk.end())
        while (passage := Passage(text[start + 1 : end])).is_open and end < len(text):
            end = _next_start(text, end + (end - start))
        yield from (text[copied:start], passage)
        copied = fresh = searched = end
    yield text[copied:]


def _next_start(text: str, position: int) -> int:
    found = _FRESH_START.search(text, position)
    return found.end() if found else len(text)


def _end_of_plain_code(text: str, line: int) -> int:
    """Give the end of a fenced block that opens in this line and can be copied, or else 0."""
    if not (opening := _OPENING_FENCE.match(text, line)):
        return 0
    indent, fence, language = opening.groups()
    closing = text.find(fence[:3], opening.end())
    code, end = text[opening.end() - 1 : closing], closing + len(fence)
    if closing < 0 or not code.endswith(f"\n{indent}") or text[end : end + 1] not in ("", "\n"):
        return 0
    if not text.startswith(fence, closing) or (language and not is_shown(language, code)):
        return 0
    # A line with less indent could end the list. With more than three spaces it may be no fence.
    if indent and (re.search(f"\n(?!{indent}| *\n)", code) or (indent[3:] and _RISK.search(code))):
        return 0
    return end
