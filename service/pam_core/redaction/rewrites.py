"""Lists the ways in which a text may be encoded, decorated or laid out, and how to undo each."""

import html
import re
import unicodedata
from collections.abc import Callable
from operator import itemgetter
from typing import Literal, NamedTuple


class Rewrite(NamedTuple):
    hint: str  # as for a `Finder`
    pattern: re.Pattern[str]
    decode: Callable[[re.Match[str]], str]
    is_layout: bool = False  # Layout stays where a match runs across it.
    only: Literal["kinds", "words"] | None = None


_HH = "[0-9a-fA-F]{2}"
# One character in UTF-8, or else one byte, with `%` before each byte.
_BYTES = "%(?:[cdCD]H%[89abAB]H|[eE]H(?:%[89abAB]H){2}|[fF]H(?:%[89abAB]H){3}|HH)".replace(
    "H", "[0-9a-fA-F]"
)
_ENTITY = r"&(?:#[0-9]{1,7};?|#[xX][0-9a-fA-F]{1,6};?|[A-Za-z][A-Za-z0-9]{1,31};)"
_BACKSLASH = (
    rf"\\(?:u[dD][89abAB]{_HH}\\u[dD][c-fC-F]{_HH}|u{_HH}{_HH}|0(?:33|07)|e(?:[\[\](78]|\\\\?)"
    + r"|[nrtf!-/:-@\[-`{-~]|"
    + _BYTES.replace("%", r"\\x").removeprefix(r"\\")
    + ")"
)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "f": "\f", "033": "\x1b", "007": "\a"}
# A title or a link; a colour that lost its ESC in a paste; any other code; an overstruck letter.
_ESC = r"(?:\x1b|\^\[|␛)"
_TERMINAL = re.compile(
    rf"{_ESC}\](?P<payload>[^\a\x1b\n\\^␛]*+)(?:\a|\\a|\^G|{_ESC}\\?)|\[[0-9;]++m"
    rf"|(?:{_ESC}\[|\x9b)[0-?]*+[@-~]|\x1b(?:[()*+#].|[0-~])|{_ESC}\(B|.\x08"
)
_TERMINAL_HINT = rf"{_ESC}|[\x9b\x08]|\[[0-9;]+m"
# Characters that hide an address or a number: invisible ones, special spaces and dashes, Arabic,
# Indic and Thai digits, and full-width forms other than the punctuation of sentences.
_VARIANT = (
    "\xa0\xad\u0660-\u0669\u06f0-\u06f9\u0966-\u096f\u09e6-\u09ef\u0e50-\u0e59\u2002-\u2013"
    "\u202a-\u202f\u2060-\u2069\u2212\u3000\ufeff\uff0b\uff0d-\uff19\uff1d\uff20-\uff5a"
)
_SPELLED = r" ?[\[({](?i:at|(dot))[\])}] ?"
_TAG = re.compile(r"</?([A-Za-z][A-Za-z0-9]*+)(?:\s[^<>]*+)?/?>|<!--[^<>]*+>")
_INLINE_TAGS = re.compile(
    "a|abbr|b|bdi|code|del|em|font|i|ins|kbd|mark|s|small|span|strong|su[bp]|u|wbr", re.IGNORECASE
)
# Between two string literals that a program joins.
_SEAM = re.compile(r"""["'](?:\s*+[+.&]\s*+|[ \\]*+\r?\n\s*+)["']""")
# What tools print before each line. Python and RE2 both read these patterns.
_LOG = (
    r"(?:(?:[0-9/-]{10}[T ]|[A-Z][a-z]{2} +[0-9]+ )?[0-9]{2}:[0-9]{2}:[0-9.,+:]+Z?"
    r'|TRACE|DEBUG|INFO|WARN|WARNING|ERROR|\[[^\]\n"]+\]'
    r"|[\w.-]+(?: [\w.-]+)?\[[0-9]+\]|[\w.-]+ +\|):? +(?:- )?"
)
_PLACE = (  # a line's number, or its file as `grep` prints it
    r"(?:[\w~-]*[./][\w./-]*?[A-Za-z](?:[:-][0-9]+[:-]|:)|[0-9]{1,5}-"
    r"| *[0-9]{1,6}(?:[→:\t]| *[|│┃]|  | [+-]))"
)
_SIGN = r"[ \t]*(?:[>+|│-]|//[/!]?|[#;%*<]+[ \t])"  # of a quote, a diff or a comment
GUTTER = rf"(?:{_LOG}){{0,6}}{_PLACE}?(?:{_SIGN}){{0,6}}[ \t]*"
_GUTTERS = re.compile(f"^{GUTTER}", re.ASCII | re.MULTILINE)
_IN_GUTTER, _NEW_LINE = f"(?:{_LOG}|{_PLACE}|{_SIGN})", r"(?:\n|\\n)"
# The signs of a list join the parts of a phrase anyway.
_PHRASE_AT_GUTTER = rf"{_NEW_LINE}(?:{_LOG}|{_PLACE}|[ \t+*-]*(?:[>|│;%]|//|(?:<|##?)[ \t]))"
# A gutter hides a number only by touching it, or where the number goes on in the next line.
_NUMBER_AT_GUTTER = (
    rf'(?:^|"|{_NEW_LINE}){_IN_GUTTER}+[ (+]*[0-9](?:[ ().-]{{0,2}}[0-9]){{8}}'
    rf"|[0-9]{{4}}[ \r-]*{_NEW_LINE}{_IN_GUTTER}+ *[0-9]{{4}}"
)


def _bytes(found: re.Match[str]) -> str:
    data = bytes.fromhex(found[0].replace("%", "").replace("\\x", ""))
    return data.decode("latin-1" if len(data) == 1 else "utf-8", "replace")


def _backslash(found: re.Match[str]) -> str:
    escape = found[0][1:]
    match escape[0]:
        case "u":
            return bytes.fromhex(found[0].replace("\\u", "")).decode("utf-16-be", "replace")
        case "x":
            return _bytes(found)
        case "e":
            return "\x1b" + escape[1]
    return _CONTROLS.get(escape, escape)


def _variant(found: re.Match[str]) -> str:
    character = found[0]
    match unicodedata.category(character):
        case "Nd":
            return str(int(character))
        case "Cf":
            return ""
        case "Pd":
            return "-"
    return unicodedata.normalize("NFKC", character).replace("\u2212", "-")


def _tag(found: re.Match[str]) -> str:
    return "" if not found[1] or _INLINE_TAGS.fullmatch(found[1]) else "\n"


def _nothing(_: re.Match[str]) -> str:
    return ""


NONE = Rewrite("", re.compile("(?!)"), _nothing)
BACKSLASHES = Rewrite(_BACKSLASH, re.compile(_BACKSLASH), _backslash)
# These are undone in turn, and again where one holds another.
ESCAPES = (
    Rewrite(_BYTES, re.compile(_BYTES), _bytes),
    Rewrite(_ENTITY, re.compile(_ENTITY), lambda found: html.unescape(found[0])),
    BACKSLASHES,
)
# Full-width brackets fill Chinese text, but matter only in a number.
VARIANTS = Rewrite(f"[{_VARIANT}]|（[+0-9]", re.compile(f"[{_VARIANT}（）]"), _variant)
TERMINAL_CODES = Rewrite(_TERMINAL_HINT, _TERMINAL, _nothing)
# A code may also be all that parts two values, and a link has an address inside its code.
CODES_AS_SPACES = Rewrite(_TERMINAL_HINT, _TERMINAL, lambda found: f" {found['payload'] or ''} ")
TAGS = Rewrite(r"</?[A-Za-z][A-Za-z0-9]*[\s/>\\]|<!--", _TAG, _tag, True)
# Each of these gives one more reading of the decoded text.
ALTERNATIVES = (
    TAGS,
    Rewrite(r"""["'](?:\s|\\n|\\)*(?:[+.&]|\n|\\n)(?:\s|\\n)*\\?["']""", _SEAM, _nothing, True),
    Rewrite(_PHRASE_AT_GUTTER, _GUTTERS, _nothing, True, "words"),
    Rewrite(_NUMBER_AT_GUTTER, _GUTTERS, _nothing, True, "kinds"),
    Rewrite(_SPELLED, re.compile(_SPELLED), lambda found: "." if found[1] else "@"),
    # An address or key from which a word was taken still goes, as if both were asked for at once.
    Rewrite(r"\[REDACTED\]", re.compile(r"\[(REDACTED)\]"), itemgetter(1), only="kinds"),
)
ALL = (*ESCAPES, VARIANTS, TERMINAL_CODES, *ALTERNATIVES)
