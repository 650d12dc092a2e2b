"""Reads the proposals in a model's answer, however it wrapped or misspelt them."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple, get_args

from pam_core.reporting.rules import encodable
from pam_schemas.documents import MemoryType

# What models call the fields when they do not keep to the request.
_OTHER_NAMES = {
    **dict.fromkeys(("memory", "fact"), "content"),
    **dict.fromkeys(("evidence", "source_quote"), "quote"),
}
_KEY = f"(?:type|content|quote|{'|'.join(_OTHER_NAMES)})"
_MARKS = "\"'“”„«»"
_MARK, _COLON = f"[{_MARKS}]", "[:：]"
_OBJECT = re.compile(
    rf'\{{\s{{0,99}}(?:"\w{{1,30}}"|{_MARK}?{_KEY}{_MARK}?)\s{{0,9}}{_COLON}', re.I
)
_NAMES_A_FIELD = re.compile(rf"\b{_KEY}{_MARK}?\s{{0,9}}{_COLON}", re.I)
# For curly, single and unescaped quotation marks, full-width punctuation, and stray commas.
_FIELD = re.compile(
    rf"\b({_KEY}){_MARK}?\s*+{_COLON}\s*+{_MARK}([^\n]*?){_MARK}"
    rf"(?=\s*+[,，]?\s*+(?:\\?\}}|{_MARK}?\w{{1,30}}{_MARK}?\s*+{_COLON}\s*+[{_MARKS}\d]))",
    re.I,
)
_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\(.)")
_CONTROL = re.compile("[\x00-\x1f\x7f]")
_THINKING = re.compile(r"^[ \t]*<think>", re.MULTILINE)
_TYPES = get_args(MemoryType)
_LONGEST_OBJECT = 5000
_DECODER = json.JSONDecoder(strict=False)


class Proposal(NamedTuple):
    type: str
    content: str
    quote: str


def read_answer(text: str) -> Iterator[Proposal | None]:
    """None for each one that cannot be read."""
    # A model's reasoning has drafts, and one that ran out of room never ends it.
    text = _THINKING.split(text.rpartition("</think>")[2], 1)[0]
    starts = [match.start() for match in _OBJECT.finditer(text)]
    done = 0
    for start, following in zip(starts, [*starts[1:], len(text)], strict=False):
        if start < done:
            continue
        piece = text[start : start + _LONGEST_OBJECT]
        with suppress(ValueError, RecursionError):
            fields, length = _DECODER.raw_decode(piece)
            fields = {key.lower(): value for key, value in fields.items()}
            texts = {_OTHER_NAMES.get(k) for k, value in fields.items() if isinstance(value, str)}
            if {*fields, *texts} & {"content", "quote"} or fields.get("type") in _TYPES:
                done = start + length
                yield _proposal(fields)
            continue  # It may be a wrapper around the list.
        if _NAMES_A_FIELD.search(piece := piece[: following - start]):
            yield _proposal(
                {k.lower(): _ESCAPE.sub(_unescaped, v) for k, v in _FIELD.findall(piece)}
            )


def _unescaped(escape: re.Match[str]) -> str:
    if escape[1] is None:
        return bytes.fromhex(escape[0].replace("\\u", "")).decode("utf-16-be", "replace")
    return " " if escape[1] in "nrt" else escape[1]


def _proposal(fields: dict[str, object]) -> Proposal | None:
    fields = {_OTHER_NAMES[key]: fields[key] for key in _OTHER_NAMES if key in fields} | fields
    kind, content, quote = (fields.get(name) for name in Proposal._fields)
    if isinstance(quote, list) and quote:
        quote = quote[0]
    if not (isinstance(content, str) and content.strip() and isinstance(quote, str)):
        return None
    content = _CONTROL.sub(" ", content)
    return Proposal(kind if isinstance(kind, str) else "", encodable(content), encodable(quote))
