"""Finds keys and passwords. A coding assistant's log holds whatever its tools printed."""

import re
from collections.abc import Iterator
from typing import Any

from pam_core.importer_kit.records import Chat, File, ImportedMemory, Record
from pam_core.sources.text import decode_text, is_text

_LOOKED_AT_BYTES = 1 << 20
_CREDENTIAL = re.compile(
    r"(api|access|secret|private|license)[_-]?key(_?id)?$|secret$|passw(or)?d$|credentials?$"
    r"|(^|[_-]|access|auth|bearer|refresh|session|api)token$|^(authorization|cookie|headers)$",
    re.IGNORECASE,
)
_LOGIN = re.compile(r"\A(\w++://)[^/\s]*@")


def without_credentials(settings: Any) -> Any:
    """A copy of a chat's settings without the keys and logins of the model's endpoint."""
    if isinstance(settings, dict):
        kept = (key for key in settings if not _CREDENTIAL.search(key[-64:]))
        return {key: without_credentials(settings[key]) for key in kept}
    if isinstance(settings, list):
        return list(map(without_credentials, settings))
    return _LOGIN.sub(r"\1", settings) if isinstance(settings, str) else settings


def holds_secret(record: Record) -> bool:
    from pam_core.redaction import SECRETS  # Its patterns take time to load.

    return any(map(SECRETS.finds, filter(None, _texts(record))))


def _texts(record: Record) -> Iterator[str | None]:
    if isinstance(record, ImportedMemory):
        yield from (record.content, record.summary)
    elif isinstance(record, File):
        data = record.member.read(_LOOKED_AT_BYTES) if record.member else record.data or b""
        if is_text(data):
            yield decode_text(data[:_LOOKED_AT_BYTES], is_whole=False).content
    elif isinstance(record, Chat):
        yield from (record.title, record.system_instruction)
        for turn in record.turns():
            yield turn.text
            for call in turn.tool_calls or ():
                yield from _strings(call.input)
            for file in turn.files or ():
                yield from _texts(file)


def _strings(value: object, key: str = "") -> Iterator[str]:
    """Give each string behind its key, which may be all that marks it as a password."""
    if isinstance(value, str):
        yield f'{key}: "{value}"' if key and "\n" not in value and '"' not in value else value
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from _strings(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)
