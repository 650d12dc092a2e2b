"""Says why a text is not JSON."""

import re

from pam_core.documents.syntax_slips import slip_at, slip_before
from pam_core.reporting.rules import Fault, Rule
from pam_core.sources.json_reader import JsonSyntaxError, JsonTruncated

SYNTAX = Rule(
    "json-syntax",
    "error",
    summary="The file is not JSON.",
    hint="Mend the text at this place, or write the file with a JSON library.",
)

# How many bytes on each side of a fault are looked at to name its cause.
CONTEXT_BYTES = 256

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


class NotJson(Exception):
    """`offset` counts the bytes of the text as UTF-8."""

    def __init__(self, cause: str, hint: str, offset: int) -> None:
        super().__init__(cause)
        self.cause = cause
        self.hint = hint
        self.offset = offset

    def fault(self) -> Fault:
        return SYNTAX.at(message=f"The file is not JSON: {self.cause}.", hint=self.hint)


def empty_file() -> NotJson:
    hint = "Check that the file was saved and sent whole. With curl, use --data-binary @FILE."
    return NotJson("it is empty", hint, 0)


def legacy_encoding(offset: int) -> NotJson:
    cause = "it is not UTF-8, but in a legacy encoding such as Windows-1252 or Latin-1"
    return NotJson(cause, "Save the file as UTF-8.", offset)


def number_out_of_range(offset: int) -> NotJson:
    cause = "a number is too large for a double, and would be read as Infinity"
    return NotJson(cause, "Write a smaller number, or a string.", offset)


def explain(error: JsonSyntaxError, before: bytes, after: bytes) -> NotJson:
    """`before` and `after` are the bytes on each side of the error's offset."""
    if isinstance(error, JsonTruncated):
        hint = "Download or write the file again, or close its open strings and brackets."
        return NotJson("it is cut short, and ends in the middle of a value", hint, error.offset)
    if "trailing comma" in error.reason and (found := _COMMA_AND_BRACKET.match(after)):
        cause = "a trailing comma stands before this closing bracket"
        return NotJson(cause, "Remove the comma.", error.offset + found.end() - 1)
    if slip := slip_before(error.reason, before, after):
        return NotJson(slip.cause, slip.hint, error.offset - slip.bytes_back)
    # The parser may be some way into a word before it gives up.
    word = begun[0] if (begun := _LITERAL_BEFORE.search(before)) else b""
    offset = error.offset - len(word)
    is_start = not before.removesuffix(word).strip() and offset < CONTEXT_BYTES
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
    elif slip := slip_at(cause, after):
        cause, hint = slip.cause, slip.hint
    return NotJson(cause, hint, error.offset)
