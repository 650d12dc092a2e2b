"""Takes out of a record the kinds of content that many providers write alike."""

import json
import re
from base64 import b64decode
from collections.abc import Iterator, Set
from copy import deepcopy

from pam_core.importer_kit.export import Export
from pam_core.importer_kit.fields import (
    Fields,
    object_at,
    objects_at,
    take_id,
    take_object,
    take_text,
    take_texts,
    text_at,
)
from pam_core.importer_kit.lenient_json import embedded_json
from pam_core.importer_kit.records import Account, File, Turn, reread
from pam_core.importer_kit.warnings import CONTENT_UNKNOWN
from pam_core.sources import Member
from pam_schemas.documents import Citation, Role, ToolCall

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
_DATA_URL = re.compile(r"data:([^;,]*)[^,]{0,200};base64,")
_PICTURE = re.compile(r"(!\[[^\[\]\n]{0,200}+\]\(data:image/[\w.+-]++;base64,[\w+/=-]++\))")
_URL_SAFE_DIGITS = b"-_"


def accounts_in(members: list[Member], key: str, export: Export) -> Iterator[Account]:
    """Read only the id, since the rest of an account file is names, addresses and numbers."""
    records = export.records(*members, kind="accounts")
    return (Account(account) for record in records if (account := take_id(record, key)))


def squeezed(text: str) -> str:
    return "".join(text.split())


def take_first_text(record: Fields, *keys: str) -> str:
    """The first string that is not empty, for a field that goes by several names."""
    return next(filter(None, (take_text(record, key) for key in keys)), "")


def take_role(record: Fields, key: str, export: Export) -> Role:
    """Words of an unknown author are never put in the user's mouth."""
    if role := ROLES.get(text_at(record, key).lower()):
        del record[key]
        return role
    export.warn(CONTENT_UNKNOWN, UNKNOWN_AUTHOR)
    return "assistant"


def take_prose(record: Fields, *, under_any_name: bool = False) -> str:
    """The text at any depth, under the names that text usually has."""
    pieces = []
    for key, value in list(record.items()):
        if key in _PROSE_KEYS or (under_any_name and _has_words(value)):
            pieces += [take_text(record, key), *take_texts(record, key)]
        for child in filter(None, [object_at(record, key), *objects_at(record, key)]):
            pieces.append(take_prose(child, under_any_name=under_any_name))
    return "\n\n".join(filter(None, pieces))


def take_unknown(record: Fields, kind: str, export: Export) -> str:
    """The text of content that the importer does not know, with the warning for it."""
    named = f", {kind!r}" if _TYPE_NAME.fullmatch(kind) else ""
    export.warn(CONTENT_UNKNOWN, f"A message holds an unknown type of content{named}.")
    return take_prose(record, under_any_name=True)


def warn_if_renamed(record: Fields, export: Export, *keys: str, beside: str = "") -> None:
    """For a record with memories under `keys`, before those are taken. `beside` holds its name."""
    absent = [key for key in keys if key not in record or object_at(record, key)]
    known = {*keys, beside}.difference(absent)
    others = {key: value for key, value in record.items() if key not in known}
    if absent and take_prose(deepcopy(others), under_any_name=True):
        message = f"A record has no usable `{absent[0]}`, but text in a field that is not known."
        export.warn(CONTENT_UNKNOWN, message, "That text became no memory. Keep the export.")


def take_renamed(record: Fields, key: str, signs: Set[str], export: Export) -> Fields:
    """For a record without `key`: the object that has one of its fields, `signs`, if any does."""
    export.warn(CONTENT_UNKNOWN, f"A message has no `{key}`. The format may have changed.")
    names = (name for name in record if not signs.isdisjoint(object_at(record, name)))
    return take_object(record, next(names, key))


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _has_words(value: object) -> bool:
    strings = value if type(value) is list else [value]
    return any(type(text) is str and _WORDS.search(text) for text in strings)


def take_citation(source: Fields) -> Citation:
    return Citation(
        take_first_text(source, "title", "name") or None,
        take_first_text(source, "url", "uri", "link") or None,
        take_first_text(source, "snippet", "preview") or None,
    )


def tool_call(name: str, call_id: str | None, arguments: object) -> ToolCall:
    """The arguments may be an object, JSON text or free text."""
    parsed = embedded_json(arguments) if type(arguments) is str else arguments
    if type(parsed) is dict:
        return ToolCall(name, call_id, parsed)
    return ToolCall(name, call_id, None if arguments in (None, "") else _as_text(arguments))


def take_base64(record: Fields, key: str) -> bytes | None:
    data = _decoded(text_at(record, key))
    if data:
        del record[key]
    return data


def file_at(url: str) -> File | None:
    """The file in a `data:` URL, or a link to one on the web. None for anything else."""
    if found := _DATA_URL.match(url):
        data = _decoded(url[found.end() :])
        return File(data=data, mime_type=found[1] or None) if data else None
    return File(url=url) if url.startswith(("https://", "http://")) else None


def attach(files: list[File], turns: list[Turn], role: Role) -> None:
    """Give the files to the sender's last words, or else to a turn of their own."""
    if not (own := [turn for turn in turns if turn.role == role and not turn.thought]):
        turns += (own := [Turn(role)])
    own[-1].files = files


def attach_pictures_in_text(turns: list[Turn]) -> None:
    """Turn each Markdown picture with a `data:` URL into a file, unless the turn has it already."""
    for turn in turns:
        if "](data:image/" not in turn.text:
            continue
        files, pieces = {file.data or id(file): file for file in turn.files or ()}, []
        for position, piece in enumerate(_PICTURE.split(turn.text)):
            if position % 2 and (file := file_at(piece[piece.index("](") + 2 : -1])):
                files.setdefault(file.data or 0, file)
            else:
                pieces.append(piece)
        if (text := "".join(pieces)) != turn.text:
            turn.text, turn.files = text.strip(), list(files.values())
            reread([turn], "pictures")


def pruned(record: Fields) -> Fields:
    """`leftovers` at every depth: without the husks from which the content was taken."""
    kept = {}
    for key, value in record.items():
        if type(value) is dict:
            value = pruned(value)
        elif type(value) is list:
            items = (pruned(item) if type(item) is dict else item for item in value)
            value = [item for item in items if item != {}]
        if value or value == 0:
            kept[key] = value
    return kept


def _decoded(text: str) -> bytes | None:
    try:
        # Padding beyond what is needed is ignored, and some writers leave it out.
        return b64decode(text + "==", _URL_SAFE_DIGITS) or None
    except ValueError:
        return None
