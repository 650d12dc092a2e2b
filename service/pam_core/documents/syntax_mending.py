"""Mends the slips of editing JSON by hand. A string keeps every character that was typed in it."""

import json
import re
from collections.abc import Iterator

from pam_core.reporting.changes import ChangeLog

_TOKEN = re.compile(
    r"""
      (?P<space>[ \t\r\n]+)
    | (?P<odd_space>[\u00a0\ufeff]+)
    | (?P<string>"(?:[^"\\]++|\\.)*+")
    | (?P<unclosed>".*)
    | (?P<curly>[“”][^"“”\n]*+[“”])
    | (?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))
    | (?P<fence>^```\w*)
    | (?P<word>[\w.+-]+)
    | (?P<mark>.)
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_ESCAPE = re.compile(r'\\(?:(?P<valid>["\\/bfnrt]|u[0-9A-Fa-f]{4})|.)', re.DOTALL)
_CONTROL = re.compile(r"[\x00-\x1f]")
_LITERALS = {"True": "true", "False": "false", "None": "null"}
# No hand makes more, and the rest of such a text is not worth the time.
_MOST_SLIPS = 100_000
_VALUES = ("string", "curly", "word")
_OPENING, _CLOSING = ("{", "["), ("}", "]")


def mend_syntax(text: str, log: ChangeLog) -> str:
    """Leave whatever cannot be mended as it is, for the parser to refuse."""
    return "".join(_Mender(log).pieces(text))


class _Mender:
    def __init__(self, log: ChangeLog) -> None:
        self._log = log
        self._line = 1
        self._last = ""  # the last token that is no comma
        self._last_line = 0
        self._after_value = False
        self._commas: list[int] = []  # the lines of those since the last token

    def pieces(self, text: str) -> Iterator[str]:
        for match in _TOKEN.finditer(text):
            kind, token = match.lastgroup or "", match[0]
            if len(self._log.changes) + len(self._commas) > _MOST_SLIPS:
                yield "," * len(self._commas) + text[match.start() :]
                return
            if token == ",":
                self._commas.append(self._line)
            elif kind == "odd_space":
                self._note("an invisible character between values was removed")
            elif kind == "fence":
                self._note("a Markdown code fence was removed")
            elif kind == "comment" and not self._may_be_inside_string():
                self._note("a comment was removed")
            elif kind != "space":
                yield self._separator(starts_value=kind in _VALUES or token in _OPENING)
                yield self._spelling(kind, token)
                self._last, self._last_line = token, self._line + token.count("\n")
                self._after_value = kind in _VALUES or token in _CLOSING
            self._line += token.count("\n")
        yield self._separator(starts_value=False)

    def _may_be_inside_string(self) -> bool:
        """After an unescaped quote, the rest of a sentence can look like JSON."""
        return self._last.endswith('"') and self._line == self._last_line and not self._commas

    def _separator(self, *, starts_value: bool) -> str:
        needed = self._after_value and starts_value
        is_missing = needed and not self._commas
        if is_missing and self._line == self._last_line and self._last not in _CLOSING:
            return " "
        if is_missing:
            self._note("a missing comma was added", self._last_line)
        for line in self._commas[needed:]:
            self._note("a stray comma was removed", line)
        self._commas.clear()
        return "," if needed else " "

    def _spelling(self, kind: str, token: str) -> str:
        if kind == "word" and token in _LITERALS:
            self._note(f"{token} became {_LITERALS[token]}")
            return _LITERALS[token]
        if kind == "curly":
            self._note("curly quotes around a string became straight ones")
        return f'"{self._escaped(token[1:-1])}"' if kind in ("string", "curly") else token

    def _escaped(self, inside: str) -> str:
        # In C:\Users\new there is no telling whether \n is a line break, so that is left alone.
        escapes = [escape["valid"] for escape in _ESCAPE.finditer(inside)]
        if escapes and not any(escapes):
            self._note("a backslash in a string was escaped")
            inside = inside.replace("\\", "\\\\")
        inside, controls = _CONTROL.subn(lambda found: json.dumps(found[0])[1:-1], inside)
        if controls:
            self._note("a line break or tab in a string was escaped")
        return inside

    def _note(self, what: str, line: int | None = None) -> None:
        self._log.add("json-syntax", f"Line {line or self._line}: {what}.")
