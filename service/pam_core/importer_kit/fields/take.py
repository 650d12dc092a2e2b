"""Takes a field out of a record. A field that cannot be used stays, and counts as empty."""

import re
from collections.abc import Set
from datetime import datetime
from typing import Any

from pam_core.importer_kit.export import Export
from pam_core.importer_kit.fields import Fields, peek
from pam_core.importer_kit.timestamps import parse_time
from pam_core.importer_kit.warnings import CONTENT_UNKNOWN
from pam_schemas.documents import Citation, Role

UNKNOWN_AUTHOR = "A message has no known author, and counts as the assistant's."
ROLES: dict[str, Role] = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "model", "agent"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    "tool": "tool",
}

_PROSE_KEYS = ("text", "content", "answer", "thinking", "summary", "code", "output", "result")
_TYPE_NAME = re.compile(r"[\w:.-]{1,60}", re.ASCII)
# Ids, type names, times and links have no letter before a space, and none beyond ASCII.
_WORDS = re.compile(r"[A-Za-z][,.:;!?]?\s|[^\x00-\x7f]")


def text(record: Fields, key: str) -> str:
    """The string, or "" if there is none."""
    value = record.get(key)
    if type(value) is not str:
        return ""
    del record[key]
    return value


def first_text(record: Fields, *keys: str) -> str:
    """The first string that is not empty, for a field that goes by several names."""
    return next(filter(None, (text(record, key) for key in keys)), "")


def id(record: Fields, key: str) -> str | None:
    """A string that is not empty, or an integer as a string."""
    value = record.get(key)
    if type(value) not in (str, int):
        return None
    del record[key]
    return str(value) or None


def count(record: Fields, key: str) -> int | None:
    value = record.get(key)
    if type(value) is not int or value < 0:
        return None
    del record[key]
    return value


def flag(record: Fields, key: str) -> bool:
    return type(record.get(key)) is bool and record.pop(key)


def time(record: Fields, key: str) -> datetime | None:
    value = parse_time(record.get(key))
    if value is not None:
        del record[key]
    return value


def object(record: Fields, key: str) -> Fields:
    value = record.get(key)
    if type(value) is not dict:
        return {}
    del record[key]
    return value


def objects(record: Fields, key: str) -> list[Fields]:
    """The objects in a list. Its other items stay in the record."""
    return _take_items(record, key, dict)


def texts(record: Fields, key: str) -> list[str]:
    """The strings in a list. Its other items stay in the record."""
    return _take_items(record, key, str)


def role(record: Fields, key: str, export: Export) -> Role:
    """Words of an unknown author are never put in the user's mouth."""
    if known := ROLES.get(peek.text(record, key).lower()):
        del record[key]
        return known
    export.warn(CONTENT_UNKNOWN, UNKNOWN_AUTHOR)
    return "assistant"


def citation(source: Fields) -> Citation:
    return Citation(
        first_text(source, "title", "name") or None,
        first_text(source, "url", "uri", "link") or None,
        first_text(source, "snippet", "preview") or None,
    )


def prose(record: Fields, *, under_any_name: bool = False) -> str:
    """The text at any depth, under the names that text usually has."""
    pieces = []
    for key, value in list(record.items()):
        if key in _PROSE_KEYS or (under_any_name and _has_words(value)):
            pieces += [text(record, key), *texts(record, key)]
        for child in filter(None, [peek.object(record, key), *peek.objects(record, key)]):
            pieces.append(prose(child, under_any_name=under_any_name))
    return "\n\n".join(filter(None, pieces))


def unknown(record: Fields, kind: str, export: Export) -> str:
    """The text of content that the importer does not know, with the warning for it."""
    named = f", {kind!r}" if _TYPE_NAME.fullmatch(kind) else ""
    export.warn(CONTENT_UNKNOWN, f"A message holds an unknown type of content{named}.")
    return prose(record, under_any_name=True)


def renamed(record: Fields, key: str, signs: Set[str], export: Export) -> Fields:
    """Warn that `key` is missing, and take the object that has one of the fields `signs`."""
    export.warn(CONTENT_UNKNOWN, f"A message has no `{key}`. The format may have changed.")
    names = (name for name in record if not signs.isdisjoint(peek.object(record, name)))
    return object(record, next(names, key))


def _take_items(record: Fields, key: str, kind: type) -> list[Any]:
    value = record.get(key)
    if type(value) is not list:
        return []
    taken = [item for item in value if type(item) is kind]
    if len(taken) == len(value):
        del record[key]
    else:
        record[key] = [item for item in value if type(item) is not kind]
    return taken


def _has_words(value: Any) -> bool:
    strings = value if type(value) is list else [value]
    return any(type(each) is str and _WORDS.search(each) for each in strings)
