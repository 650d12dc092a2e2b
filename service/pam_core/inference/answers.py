"""Reads the lines of a model's answer, however it wrapped or misspelt them."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, NamedTuple, get_args

from pam_core.inference.requests import LAST_LINE
from pam_core.reporting.rules import encodable
from pam_schemas.documents import MemoryType

# What models call the fields when they do not keep to the request.
_OTHER_NAMES = {
    **dict.fromkeys(("memory", "fact"), "content"),
    **dict.fromkeys(("evidence", "source_quote"), "quote"),
}
_KEY = f"(?:type|content|quote|keep|ended|replaces|same|{'|'.join(_OTHER_NAMES)})"
_MARKS = "\"'“”„«»"
_MARK, _COLON = f"[{_MARKS}]", "[:：]"
_OBJECT = re.compile(
    rf'\{{\s{{0,99}}(?:"\w{{1,30}}"|{_MARK}?{_KEY}{_MARK}?)\s{{0,9}}{_COLON}', re.I
)
_NAMES_A_FIELD = re.compile(rf"\b{_KEY}{_MARK}?\s{{0,9}}{_COLON}", re.I)
# For curly, single and unescaped quotation marks, full-width punctuation, and stray commas.
_FIELD = re.compile(
    rf"\b({_KEY}){_MARK}?\s*+{_COLON}\s*+{_MARK}([^\n]*?){_MARK}"
    rf"(?=\s*+[,，]?\s*+(?:\\?\}}|{_MARK}?\w{{1,30}}{_MARK}?\s*+{_COLON}\s*+[{_MARKS}\d\[]))",
    re.I,
)
_LIST = re.compile(rf"\b(replaces|same|ended){_MARK}?\s*+{_COLON}\s*+\[([^\[\]]*+)\]", re.I)
_LISTED = re.compile(rf"[^\s,，{_MARKS}]+")
_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\(.)")
_CONTROL = re.compile("[\x00-\x1f\x7f]")
# A quote may hold these tags too.
_THINKING = re.compile(r"^[ \t]*<think>", re.MULTILINE)
_BEFORE_THE_ANSWER = re.compile(rf'</think>(?![^\n{{]{{0,999}}"[,}}])|{re.escape(LAST_LINE)}')
_TELLING_KEYS = {"content", "quote", "keep", "ended", "replaces", "same"}
_TYPES = get_args(MemoryType)
_LONGEST_OBJECT = 5000
_DECODER = json.JSONDecoder(strict=False)


class Proposal(NamedTuple):
    type: str
    content: str
    quote: str
    replaces: tuple[str, ...] = ()
    custom_type: str = ""


class Retirement(NamedTuple):
    """These memories are to give way to the one that is kept, or have ended."""

    reason: Literal["same", "replaced", "ended"]
    keep: str
    ids: tuple[str, ...]


# None stands for a line that cannot be read.
Claim = Proposal | Retirement | None


class Line(NamedTuple):
    number: int
    text: str
    claim: Claim


def answer_in(text: str) -> tuple[int, int]:
    """Give where the answer stands. Our request has examples, and a model's reasoning drafts."""
    start = max((found.end() for found in _BEFORE_THE_ANSWER.finditer(text)), default=0)
    unfinished = _THINKING.search(text, start)
    return start, unfinished.start() if unfinished else len(text)


def read_answer(text: str) -> Iterator[Line]:
    first, last = answer_in(text)
    starts = [match.start() for match in _OBJECT.finditer(text, first, last)]
    done, counted, number = 0, 0, 1
    for start, following in zip(starts, [*starts[1:], last], strict=False):
        if start < done:
            continue
        number, counted = number + text.count("\n", counted, start), start
        piece = text[start : max(following, start + _LONGEST_OBJECT)]
        with suppress(ValueError, RecursionError):
            fields, length = _DECODER.raw_decode(piece)
            fields = {key.lower(): value for key, value in fields.items()}
            texts = {_OTHER_NAMES.get(k) for k, value in fields.items() if isinstance(value, str)}
            if {*fields, *texts} & _TELLING_KEYS or fields.get("type") in _TYPES:
                done = start + length
                yield from (Line(number, piece[:length], claim) for claim in _claims(fields))
            continue  # It may be a wrapper around the list.
        if _NAMES_A_FIELD.search(piece := piece[: following - start]):
            fields = {k.lower(): _ESCAPE.sub(_unescaped, v) for k, v in _FIELD.findall(piece)}
            fields |= {k.lower(): _LISTED.findall(v) for k, v in _LIST.findall(piece)}
            piece = piece[: piece.rfind("}") + 1] or piece.partition("\n")[0]
            yield from (Line(number, piece, claim) for claim in _claims(fields))


def _unescaped(escape: re.Match[str]) -> str:
    if escape[1] is None:
        return bytes.fromhex(escape[0].replace("\\u", "")).decode("utf-16-be", "replace")
    return " " if escape[1] in "nrt" else escape[1]


def _claims(fields: dict[str, object]) -> list[Claim]:
    """A line with both `same` and `replaces` counts as two."""
    fields = {_OTHER_NAMES[key]: fields[key] for key in _OTHER_NAMES if key in fields} | fields
    keep, same, replaces, ended = (
        _ids(fields.get(k)) for k in ("keep", "same", "replaces", "ended")
    )
    if len(keep) == 1 and (same or replaces):
        both = Retirement("same", keep[0], same), Retirement("replaced", keep[0], replaces)
        return [claim for claim in both if claim.ids]
    if ended:
        return [Retirement("ended", "", ended)]
    kind, content, quote, name = map(
        _text, map(fields.get, ("type", "content", "quote", "custom_type"))
    )
    if not (content.strip() and quote):
        return [None]
    return [Proposal(kind, _CONTROL.sub(" ", content), quote, replaces, _CONTROL.sub(" ", name))]


def _text(value: object) -> str:
    value = value[0] if isinstance(value, list) and value else value
    return encodable(value) if isinstance(value, str) else ""


def _ids(value: object) -> tuple[str, ...]:
    """A model may give one id without its list, or one of digits as a number."""
    listed = value if isinstance(value, list) else [value]
    return tuple(encodable(str(own)).strip() for own in listed if own and own is not True)


def as_line(claim: Claim) -> str:
    """Write a claim as the request describes it."""
    if isinstance(claim, Retirement):
        name = "replaces" if claim.reason == "replaced" else claim.reason
        is_one = name == "ended" and len(claim.ids) == 1
        fields = {"keep": claim.keep, name: claim.ids[0] if is_one else claim.ids}
    else:
        fields = claim._asdict() if claim else {}
    return json.dumps({k: v for k, v in fields.items() if v}, ensure_ascii=False) + "\n"
