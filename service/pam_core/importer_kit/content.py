"""Takes out of a record the kinds of content that many providers write alike."""

import json
import re
from base64 import b64decode
from collections.abc import Iterator
from copy import deepcopy

from pam_core.importer_kit.export import Export
from pam_core.importer_kit.fields import Fields, peek, take
from pam_core.importer_kit.lenient_json import embedded_json
from pam_core.importer_kit.records import Account, File, Turn, reread
from pam_core.importer_kit.warnings import CONTENT_UNKNOWN
from pam_core.sources import Member
from pam_schemas.documents import Role, ToolCall

_DATA_URL = re.compile(r"data:([^;,]*)[^,]{0,200};base64,")
_PICTURE = re.compile(r"(!\[[^\[\]\n]{0,200}+\]\(data:image/[\w.+-]++;base64,[\w+/=-]++\))")
_URL_SAFE_DIGITS = b"-_"


def accounts_in(members: list[Member], key: str, export: Export) -> Iterator[Account]:
    """Read only the id, since the rest of an account file is names, addresses and numbers."""
    records = export.records(*members, kind="accounts")
    return (Account(account) for record in records if (account := take.id(record, key)))


def squeezed(text: str) -> str:
    return "".join(text.split())


def warn_if_renamed(record: Fields, export: Export, *keys: str, beside: str = "") -> None:
    """Call it before taking the memories under `keys`. The field `beside` holds their name."""
    absent = [key for key in keys if key not in record or peek.object(record, key)]
    known = {*keys, beside}.difference(absent)
    others = {key: value for key, value in record.items() if key not in known}
    if absent and take.prose(deepcopy(others), under_any_name=True):
        message = f"A record has no usable `{absent[0]}`, but text in a field that is not known."
        export.warn(CONTENT_UNKNOWN, message, "That text became no memory. Keep the export.")


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def tool_call(name: str, call_id: str | None, arguments: object) -> ToolCall:
    """The arguments may be an object, JSON text or free text."""
    parsed = embedded_json(arguments) if type(arguments) is str else arguments
    if type(parsed) is dict:
        return ToolCall(name, call_id, parsed)
    return ToolCall(name, call_id, None if arguments in (None, "") else as_text(arguments))


def take_base64(record: Fields, key: str) -> bytes | None:
    data = _decoded(peek.text(record, key))
    if data:
        del record[key]
    return data


def file_at(url: str) -> File | None:
    """The file in a `data:` URL, or a link to one on the web. None for anything else."""
    if found := _DATA_URL.match(url):
        data = _decoded(url[found.end() :])
        return File(data=data, mime_type=found[1] or None) if data else None
    return File(url=url) if url.startswith(("https://", "http://")) else None


def by_model(turns: list[Turn], model: str | None) -> list[Turn]:
    """Name the model on those turns that are the assistant's."""
    for turn in turns:
        turn.model = model if turn.role == "assistant" else None
    return turns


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


def _decoded(text: str) -> bytes | None:
    try:
        # Padding beyond what is needed is ignored, and some writers leave it out.
        return b64decode(text + "==", _URL_SAFE_DIGITS) or None
    except ValueError:
        return None
