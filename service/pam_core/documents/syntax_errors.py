"""Says why a text is not JSON, and names the likely slip behind the parser's complaint."""

import re
from typing import BinaryIO

from pam_core.reporting.rules import Fault, Rule
from pam_core.sources.json_reader import JsonSyntaxError, JsonTruncated
from pam_core.sources.streams import discard

SYNTAX = Rule(
    "json-syntax",
    "error",
    summary="The file is not JSON.",
    hint="Mend the text at this place, or write the file with a JSON library.",
)

# How many bytes on each side of a fault are looked at to name its cause.
_CONTEXT_BYTES = 256

_LITERAL_BEFORE = re.compile(rb"-?[A-Za-z]*\Z")
_COMMA_AND_BRACKET = re.compile(rb"(,\s*)?[\]}]")
# What stands at the fault, the cause, and the cure.
_CAUSES = [
    (
        re.compile(rb"-?(NaN|Infinity|nan|inf)\b"),
        "NaN and Infinity are not JSON numbers",
        "Write a finite number or null. In Python, pass allow_nan=False to json.dumps.",
    ),
    (
        re.compile(rb"(True|False|None|undefined)\b"),
        "this is a literal of a programming language",
        "Write true, false or null.",
    ),
    (re.compile(rb"//|/\*|#"), "JSON has no comments", "Remove the comment."),
    (
        re.compile("'|“|”|‘|’".encode()),
        "a string or key is not in straight double quotes",
        'Put it between " and ". Word processors replace these as you type.',
    ),
    (
        re.compile("\xa0|\u200b|\u202f|\u3000|\ufeff".encode()),
        "a no-break space or another invisible character stands outside a string",
        "Delete it, or type an ordinary space. It often comes with copied text.",
    ),
    (
        re.compile(rb"```"),
        "it is wrapped in a Markdown code fence",
        "Remove the lines of backticks.",
    ),
]


_WANTS_COMMA = "expected ',' or"
_WANTS_COLON = "expected ':'"
_WANTS_KEY = ("expected '\"'", "expected a key", "object keys must be strings")
_WANTS_VALUE = ("invalid character", "expected a value")

_KEY = re.compile(rb'"[^"\n]*+"\s*+:')
_VALUE = re.compile(rb'["{\[]|(-?\d[\d.eE+-]*+|true|false|null)\s*+[,\]]')
_REST_OF_KEY = re.compile(rb'[\w-]++"\s*+:')
_BARE_KEY = re.compile(rb"""[\w'"-]++\s*+:""")
# More words and then a quote on the same line, as when a string goes on.
_REST_OF_STRING = re.compile(rb"""(?!//|/\*|[\]}]\s*+[,\]}]|[;=]\s*+["{\[])[^"\n]*+\"""")
_OTHER_FAULT = re.compile("[#'{}\\]]|“|‘|\xa0".encode())

# What the parser wanted, what stands there instead, the cause, and the cure.
_SLIPS: list[tuple[str | tuple[str, ...], bytes, str, str]] = [
    (_WANTS_COMMA, rb";", "a semicolon stands in place of a comma", "Write a comma."),
    (
        _WANTS_COMMA,
        rb"[\]}]",
        "this bracket does not match the one that is open",
        "Close [ with ], and { with }.",
    ),
    (
        _WANTS_COMMA,
        rb":",
        "a key stands where a value belongs",
        "Look for a missing {, ] or comma before it.",
    ),
    (_WANTS_COLON, rb"", "a key has no colon after it", 'Write each field as "key": value.'),
    (
        _WANTS_KEY + _WANTS_VALUE,
        rb",",
        "no value stands before this comma",
        "Add one, or remove the comma.",
    ),
    (_WANTS_KEY, rb"[{\]]", "the object before this is not closed", "Add } before the comma."),
    (
        _WANTS_KEY,
        rb"\d",
        "expected a key in double quotes",
        "Quote the key. Write decimals as 0.5, not 0,5.",
    ),
    (_WANTS_KEY, rb"", "expected a key in double quotes", 'Put the key between " and ".'),
    (_WANTS_VALUE, rb"[\]}]", "a value is missing", "Add one, or remove its key."),
    (
        ("invalid number", *_WANTS_VALUE),
        rb"[.+\d]",
        "a number is not written as JSON asks",
        "Write 0.5, 5 or -5, or put it in quotes.",
    ),
    (_WANTS_VALUE, rb"[A-Za-z]", "a word stands outside quotes", 'Put the text between " and ".'),
]
_STRAY_QUOTE = (
    "this quote ends a string, but the text goes on, so it is probably unescaped",
    r"Write each quote inside a string as \".",
)


class NotJson(Exception):
    """`offset` counts the bytes of the text as UTF-8."""

    def __init__(self, cause: str, hint: str, offset: int) -> None:
        super().__init__(cause)
        self.hint = hint
        self.offset = offset

    def fault(self) -> Fault:
        return SYNTAX.at(message=f"The file is not JSON: {self}.", hint=self.hint)


def empty_file() -> NotJson:
    hint = "Check that the file was saved and sent whole. With curl, use --data-binary @FILE."
    return NotJson("it is empty", hint, 0)


def legacy_encoding(offset: int) -> NotJson:
    cause = "it is not UTF-8, but in a legacy encoding such as Windows-1252 or Latin-1"
    return NotJson(cause, "Save the file as UTF-8.", offset)


def number_out_of_range(offset: int) -> NotJson:
    cause = "a number is too large for a double, and would be read as Infinity"
    return NotJson(cause, "Write a smaller number, or a string.", offset)


def explain(error: JsonSyntaxError, text: BinaryIO) -> NotJson:
    """Read the text again from its start, to look at the bytes on each side of the error."""
    discard(text, error.offset - _CONTEXT_BYTES)
    before, after = text.read(min(error.offset, _CONTEXT_BYTES)), text.read(_CONTEXT_BYTES)
    if isinstance(error, JsonTruncated):
        hint = "Download or write the file again, or close its open strings and brackets."
        return NotJson("it is cut short, and ends in the middle of a value", hint, error.offset)
    if "trailing comma" in error.reason and (found := _COMMA_AND_BRACKET.match(after)):
        cause = "a trailing comma stands before this closing bracket"
        return NotJson(cause, "Remove the comma.", error.offset + found.end() - 1)
    if slip := _slip_before(error.reason, error.offset, before, after):
        return slip
    # The parser may be some way into a word before it gives up.
    word = begun[0] if (begun := _LITERAL_BEFORE.search(before)) else b""
    offset = error.offset - len(word)
    is_start = not before.removesuffix(word).strip() and offset < _CONTEXT_BYTES
    is_markdown = is_start and after.startswith(b"#") and b"\n{" not in after
    for pattern, cause, hint in () if is_markdown else _CAUSES:
        if pattern.match(word + after):
            return NotJson(cause, hint, offset)
    if is_start:
        hint = "Send a PAM document or bundle. If this is a provider's export, convert it first."
        return NotJson("it does not begin like JSON", hint, offset)
    # The word began like true, false or null.
    if word.isalpha() and after[:1].isalpha() and error.reason == "invalid character":
        return _from_reason(JsonSyntaxError(error.reason, offset), word + after)
    return _from_reason(error, after)


def _from_reason(error: JsonSyntaxError, after: bytes) -> NotJson:
    cause, hint = error.reason, SYNTAX.hint
    if "trailing characters" in cause:
        cause = "more text follows the end of the document"
        hint = "Keep one document in each file; JSON Lines is not PAM."
        if after.startswith((b"}", b"]", b",")):
            hint = "Remove the comma or closing bracket that is too many, here or further up."
    elif "escape" in cause:
        cause = "a string holds an invalid escape"
        hint = r"Write a backslash as \\, and follow \u with four hex digits."
    elif cause == "invalid character" and after[:1] < b" ":
        cause = "a raw line break, tab or other control character stands where none may"
        hint = r"Close the string, or escape the character as \n, \t or \u0000."
    else:
        slips = (row[2:] for row in _SLIPS if cause.startswith(row[0]) and re.match(row[1], after))
        cause, hint = next(slips, (cause, hint))
    return NotJson(cause, hint, error.offset)


def _slip_before(reason: str, offset: int, before: bytes, after: bytes) -> NotJson | None:
    """Find a missing comma or a stray quote, which the parser notices only at what follows."""
    written = before.rstrip()
    gap = before[len(written) :]
    if reason.startswith(_WANTS_COMMA):
        # With nothing between, a quote is more likely the end of a string that held another.
        is_apart = gap or not written.endswith(b'"')
        if _KEY.match(after) or (_VALUE.match(after) and is_apart):
            cause = "a comma is missing after this value"
            return NotJson(cause, "Add the comma.", offset - len(gap))
    if b"\n" in gap or (gap and _OTHER_FAULT.match(after)) or not _REST_OF_STRING.match(after):
        return None
    if reason.startswith((_WANTS_COMMA, _WANTS_COLON)) and written.endswith(b'"'):
        if not gap and _REST_OF_KEY.match(after) and written[:-1].rstrip().endswith(b","):
            hint = "Close the string that stands before this key."
            return NotJson("a closing quote is missing", hint, offset - 1)
        if reason.startswith(_WANTS_COMMA):
            return NotJson(*_STRAY_QUOTE, offset - len(gap) - 1)
    is_key = _BARE_KEY.match(after) or _OTHER_FAULT.match(after) or after.startswith(b",")
    if reason.startswith(_WANTS_KEY) and written.endswith(b'",') and not is_key:
        return NotJson(*_STRAY_QUOTE, offset - len(gap) - 2)
    return None
