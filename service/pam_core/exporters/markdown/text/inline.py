"""Rewrites one paragraph or cell. Code and formulas stay, and other risks are escaped."""

import re
from bisect import bisect_left
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from pam_core.exporter_kit.markdown_text import Target, escaped, plain
from pam_core.exporters.markdown.text.formulas import formula_at
from pam_core.exporters.markdown.text.links import Links

_MARK = re.compile(r"``*|\\(?:%+|[!-/:-@\[-`{-~])|\$\$*|<|\[|\]|!!*\[?|%%+|~~~+")
_BACKTICKS = re.compile(r"``*")
_AUTOLINK = re.compile(
    r"<(?:(?:https?://|mailto:)(?:(?!%%)[^\s<>`\[\]\\|$])++|[\w.+-]++@[\w.-]++)>"
)
_TAG_START = re.compile(r"<[A-Za-z/!?]")
# Codex links to files on its user's machine in this way.
_PATH_LINK = re.compile(r"(?<!\S)\[([\w./:#@+ -]++)\]\((/\w[\w./:#@+-]*+)\)")
_LINE_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_ACTIVE = re.compile(r"<|!\[|\]\((?!https?://)")
_LINE_END = re.compile(r"\n[ \t]*")
BAR = re.compile(r"(?<!\\)\|")
# Stands for a dollar sign until it is known whether it needs an escape. No text has a CR.
_LONE_DOLLAR = "\r"


class _Opening(NamedTuple):
    """Marks a bracket that may begin a link."""

    piece: int
    start: int
    is_picture: bool


class Inline:
    def __init__(self, text: str, links: Links, *, is_row: bool = False) -> None:
        self._text = text
        self._links = links
        self._is_row = is_row
        self._pieces: list[str] = []
        self._openings: list[_Opening] = []
        self._last_link = -1
        self._last_code = 0
        self._dollars_could_pair = False

    def written(self) -> str:
        text, position = self._text, 0
        while mark := _MARK.search(text, position):
            if (start := mark.start()) > position:
                self._pieces.append(text[position:start])
            piece, position = self._read(mark[0], start, mark.end())
            self._pieces.append(piece)
        dollar = "\\$" if self._dollars_could_pair else "$"
        return "".join(self._pieces).replace(_LONE_DOLLAR, dollar) + text[position:]

    def _read(self, mark: str, start: int, end: int) -> tuple[str, int]:
        """Give the text to write for the mark and all that belongs to it, and where that ends."""
        if mark[0] == "`":
            return self._code(mark, start, end)
        if mark[0] == "$" or mark in ("\\(", "\\["):
            return self._formula(mark, start, end)
        if mark in ("<", "\\<"):
            if link := _AUTOLINK.match(self._text, start):
                return link[0], link.end()
            if self._is_row and (line_break := _LINE_BREAK.match(self._text, start)):
                return "<br>", line_break.end()  # a cell has no other way to say it
            return "&lt;" if mark != "<" or _TAG_START.match(self._text, start) else mark, end
        if mark == "[" and (path := _PATH_LINK.match(self._text, start)):
            return f"`{path[1]}` ({plain(path[2])})", path.end()
        if mark[-1] == "[":
            return self._opening(mark, end), end
        if mark == "]":
            return self._closing(end)
        return escaped(mark.lstrip("\\")) if mark[-1] in "%~" else mark, end

    def _code(self, mark: str, start: int, end: int) -> tuple[str, int]:
        starts = self._backticks[len(mark)]
        if (following := bisect_left(starts, end)) == len(starts):
            return escaped(mark), end
        end = starts[following] + len(mark)
        # On one line, as it is shown, so that no viewer can end the paragraph inside it.
        code = self._in_cell(_LINE_END.sub(" ", self._text[start:end]))
        self._dollars_could_pair |= "$" in code
        before, self._last_code = self._text[self._last_code : start], end
        return f" {code}" if self._runs_into_address(before) else code, end

    @cached_property
    def _backticks(self) -> dict[int, list[int]]:
        """Give the starts of the runs of backticks, by their lengths."""
        starts = defaultdict(list)
        for run in _BACKTICKS.finditer(self._text):
            starts[len(run[0])].append(run.start())
        return starts

    def _runs_into_address(self, before: str) -> bool:
        """Tell whether a viewer could take the next backtick for part of a link."""
        word = before.rpartition(" ")[2].rpartition("\n")[2]
        if "://" in word or "www." in word or ("<" in word and self._may_have_mail_address):
            return self._could_act
        return False

    @cached_property
    def _may_have_mail_address(self) -> bool:
        return "@" in self._text

    @cached_property
    def _could_act(self) -> bool:
        return bool(_ACTIVE.search(self._text))

    def _formula(self, mark: str, start: int, end: int) -> tuple[str, int]:
        if found := formula_at(self._text, start, mark):
            self._dollars_could_pair = True
            follows_dollar = self._pieces and self._pieces[-1].endswith("$")
            return (" " if follows_dollar else "") + self._in_cell(found[0]), found[1]
        if mark == "$":
            return _LONE_DOLLAR, end
        return escaped(mark) if mark[0] == "$" else mark, end

    def _in_cell(self, text: str) -> str:
        return BAR.sub(r"\\|", text) if self._is_row else text

    def _opening(self, mark: str, end: int) -> str:
        """Write an opening bracket as text, until its closing bracket makes it a link."""
        if len(mark) > 2:
            self._pieces.append(escaped(mark[:-2]))
        self._openings.append(_Opening(len(self._pieces), end - 1, mark != "["))
        if mark != "[":
            return "!\\["
        # Two brackets are Obsidian's own link, and a caret begins a footnote.
        is_double = self._text.startswith(("[", "![", "^"), end) or self._text.endswith(
            "[[", 0, end
        )
        return "\\[" if is_double else "["

    def _closing(self, end: int) -> tuple[str, int]:
        bracket = "]"
        if self._openings:
            opening = self._openings.pop()
            found = self._links.after(self._text, opening.start, end)
            if found and (closing := self._link(opening, found[0], end - 1)):
                return closing, found[1]
            if self._pieces[opening.piece] != "[":
                bracket = "\\]"
        return (f"{bracket}\\(", end + 1) if self._text.startswith("(", end) else (bracket, end)

    def _link(self, opening: _Opening, target: Target, words_end: int) -> str | None:
        """Rewrites the opening bracket, and gives the rest of the link."""
        # With a bracket among its words, a picture could end at another address in some viewer.
        is_simple = self._text.find("[", opening.start + 1, words_end) < 0
        if opening.is_picture and target.is_picture and is_simple:
            self._pieces[opening.piece] = "!["
            return f"]{target.written}"
        if target.address.startswith("data:"):
            return None
        if self._last_link > opening.piece:  # links do not nest, and a badge has become one
            self._pieces[opening.piece] = "\\["
            return f"\\] ([link]{target.written})"
        self._pieces[opening.piece], self._last_link = "[", opening.piece
        has_no_words = opening.is_picture and words_end == opening.start + 1
        return f"{'Image' if has_no_words else ''}]{target.written}"
