"""An answer in JSON, which a model wrote and so need not be valid."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pam_core.importer_kit.lenient_json import embedded_json
from pam_core.importer_kit.memory_text import Block, languages
from pam_core.importer_kit.memory_text.markdown import is_generic, row_block
from pam_core.importer_kit.memory_text.wording import is_one_of
from pam_core.reporting.rules import encodable

# An object's members in order, since a model can repeat a key. Those of an array have the key "".
Members = list[tuple[str, Any]]

START = re.compile(r'\s*+(?:\{\s*+["“]|\[\s*+[{"])')
_MEMBER = re.compile(r'["“]([^"”]{0,200})["”]\s*+:\s*+')
_DATE_KEY = re.compile(r"(\d{4}-\d\d(?:-\d\d)?)(?:_\d+)?")
_DEEPEST = 32
_NO_VALUE = "it has no value"


class _Object(Members):
    pass


def json_blocks(text: str) -> list[Block]:
    if embedded_json(text) is None:
        value: Any = _line_by_line(text)
    else:
        value = json.loads(text, strict=False, object_pairs_hook=_Object, parse_float=str)
    blocks = list(_blocks("", value, 0))
    for block in blocks:
        block.text, block.fenced = encodable(block.text), True
    return blocks


def _blocks(key: str, value: Any, depth: int) -> Iterator[Block]:
    date = _DATE_KEY.fullmatch(key)
    label = "" if date or key.isdigit() else key.replace("_", " ")
    if not isinstance(value, list):
        text = _text(value)
        text = f"{label}: {text}" if text and not is_generic(label) else text
        if text:
            yield Block(f"[{date[1]}] - {text}" if date else text, "marked", depth)
        else:
            yield Block(key, "marked", depth, skipped=_NO_VALUE)
        return
    members = value if isinstance(value, _Object) else [("", item) for item in value]
    if label:
        yield Block(f"{label}:", "marked", depth)
        depth += 1
    if _is_row(value, is_listed=not label and depth > 0):
        row = row_block([(name.replace("_", " "), _text(cell)) for name, cell in members])
        row.indent, row.text = depth, f"[{date[1]}] - {row.text}" if date else row.text
        yield row
        return
    for name, member in members:
        inherits_date = date and (not name or name.isdigit())
        inner = f"{key} {name}" if date and not inherits_date else key if date else name
        yield from _blocks(
            inner, member, depth if key or isinstance(value, _Object) else depth or 1
        )


def _is_row(value: list[Any], *, is_listed: bool) -> bool:
    """Tell whether an object's members are about one thing, as those of a list's item are."""
    if not isinstance(value, _Object) or not value:
        return False
    if any(name.isdigit() or _DATE_KEY.fullmatch(name) for name, _ in value):
        return False
    cells = [cell for _, member in value for cell in (member if type(member) is list else [member])]
    is_flat = not any(isinstance(cell, list) for cell in cells)
    has_statement = any(is_one_of(languages.ENTRIES, k) and isinstance(v, str) for k, v in value)
    has_sections = any(is_one_of(languages.ENTRIES, k) and isinstance(v, list) for k, v in value)
    return is_flat and not has_sections and (is_listed or has_statement)


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    return "" if value is None else value.strip() if isinstance(value, str) else json.dumps(value)


def _line_by_line(text: str) -> _Object:
    """Reads one member from each line, whatever its commas and quotation marks."""
    root = _Object()
    open_values: list[list[Any]] = [root]
    for written in text.split("\n"):
        line = written.strip().removesuffix(",")
        member = _MEMBER.match(line)
        key, rest = (member[1], line[member.end() :]) if member else ("", line)
        parent = open_values[-1]
        value: Any
        if not member and not rest.strip("]}, "):
            del open_values[max(1, len(open_values) - len(re.findall(r"[\]}]", rest))) :]
            continue
        if rest in ("{", "[") and len(open_values) < _DEEPEST:
            value = _Object() if rest == "{" else []
            open_values.append(value)
        else:
            value = _scalar(rest)
        parent.append((key, value) if isinstance(parent, _Object) else _with_key(key, value))
    return root


def _with_key(key: str, value: Any) -> Any:
    return _Object([(key, value)]) if key else value


def _scalar(written: str) -> Any:
    if written == "null" or embedded_json(written) is not None:
        with suppress(ValueError):
            return json.loads(written, strict=False, object_pairs_hook=_Object, parse_float=str)
    is_quoted = written.startswith(('"', "“"))
    return (
        written[1:].removesuffix('"').removesuffix("”").replace('\\"', '"')
        if is_quoted
        else written
    )
